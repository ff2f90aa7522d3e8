%{ for k, v in m ~}
  ${k}: ${upper(v)}
%{ endfor ~}

$${done} %%{ x }
