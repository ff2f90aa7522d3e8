//! Functions of IP address ranges.

use num_bigint::{BigInt, Sign};
use windlass_value::{Type, Value};

use super::{Args, Builtin, CallError, Outcome, function, number, string, string_list};
use crate::formats::cidr::Network;

pub(super) fn functions() -> Vec<Builtin> {
    let containment = [string("containing_prefix"), string("contained_ip_or_prefix")];
    vec![
        function("cidrcontains", containment, Type::Bool, cidrcontains).maybe_null(),
        function("cidrhost", [string("prefix"), number("hostnum")], Type::String, cidrhost),
        function("cidrnetmask", [string("prefix")], Type::String, cidrnetmask),
        function(
            "cidrsubnet",
            [string("prefix"), number("newbits"), number("netnum")],
            Type::String,
            cidrsubnet,
        ),
        function("cidrsubnets", [string("prefix")], Type::list(Type::String), cidrsubnets)
            .variadic(number("newbits")),
    ]
}

fn network(args: &Args, index: usize) -> Outcome<Network> {
    Network::parse(args.text(index)).ok_or_else(|| {
        let given = args.quote(args.text(index));
        CallError::argument(index, format!("{given} is not in CIDR notation, such as 10.0.0.0/16"))
    })
}

fn big_integer(args: &Args, index: usize) -> Outcome<BigInt> {
    let number = args.number(index)?;
    number
        .truncate()
        .filter(|_| number.is_integer())
        .ok_or_else(|| CallError::argument(index, "a whole number is required"))
}

/// The prefix length after adding the bits given by an argument.
fn extended_prefix(args: &Args, index: usize, network: Network) -> Outcome<u32> {
    let prefix = u32::try_from(args.count(index)?).ok().and_then(|bits| bits.checked_add(network.prefix));
    let too_long = || CallError::argument(index, "it would make the prefix longer than an address");
    prefix.filter(|&prefix| prefix <= network.width).ok_or_else(too_long)
}

fn cidrcontains(args: &Args) -> Outcome {
    let outer = network(args, 0)?;
    let inner = Network::parse_address(args.text(1)).map_or_else(|| network(args, 1), Ok)?;
    if outer.width != inner.width {
        return Err(CallError::new("one argument is IPv4 and the other is IPv6"));
    }
    Ok(outer.contains(inner).into())
}

fn cidrhost(args: &Args) -> Outcome {
    let (network, mut number) = (network(args, 0)?, big_integer(args, 1)?);
    if number.sign() == Sign::Minus {
        number += BigInt::from(network.last_host()) + 1;
    }
    let host = u128::try_from(number).ok().and_then(|number| network.host(number));
    host.map(Value::from).ok_or_else(|| CallError::argument(1, "the range has no host with that number"))
}

fn cidrnetmask(args: &Args) -> Outcome {
    let network = network(args, 0)?;
    if network.width == 32 {
        Ok(network.netmask().into())
    } else {
        Err(CallError::new("an IPv6 range has no netmask"))
    }
}

fn cidrsubnet(args: &Args) -> Outcome {
    let network = network(args, 0)?;
    // Negative bits shorten the prefix and keep the address.
    if let Ok(prefix) = u32::try_from(args.integer(1)?.saturating_add(network.prefix.into()))
        && prefix < network.prefix
        && args.number(2)?.is_zero()
    {
        return Ok(network.with_prefix(prefix).to_string().into());
    }
    let prefix = extended_prefix(args, 1, network)?;
    let subnet = u128::try_from(big_integer(args, 2)?).ok().and_then(|number| network.subnet(prefix, number));
    let subnet = subnet.ok_or_else(|| CallError::argument(2, "it does not fit in newbits bits"))?;
    Ok(subnet.to_string().into())
}

fn cidrsubnets(args: &Args) -> Outcome {
    let network = network(args, 0)?;
    let mut subnets = Vec::new();
    for index in 1..args.len() {
        if !(1..=32).contains(&args.integer(index)?) {
            return Err(CallError::argument(index, "it must be from 1 to 32"));
        }
        let next = network.subnet_after(extended_prefix(args, index, network)?, subnets.last().copied());
        subnets.push(
            next.ok_or_else(|| CallError::argument(index, "the range has no room left for this subnet"))?,
        );
    }
    Ok(string_list(subnets.iter().map(Network::to_string)))
}
