a ${~ x ~}
 
b
