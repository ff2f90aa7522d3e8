//! IP addresses and prefixes, with the arithmetic that the `cidr` functions need.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};

/// A range of addresses. A lone address is a range whose prefix is as long as the address.
#[derive(Clone, Copy)]
pub struct Network {
    first: u128,
    pub prefix: u32,
    /// 32 or 128.
    pub width: u32,
}

impl Network {
    /// Reads `address/prefix`, dropping any host bits.
    pub fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/')?;
        let (first, width) = parse_address(address)?;
        let prefix = decimal(prefix).filter(|&prefix| prefix <= width)?;
        let network = Self { first, prefix, width };
        Some(Self { first: first & !network.last_host(), ..network }.unmapped())
    }

    pub fn parse_address(text: &str) -> Option<Self> {
        parse_address(text).map(|(first, width)| Self { first, prefix: width, width }.unmapped())
    }

    /// An IPv4-mapped IPv6 range is treated as the IPv4 range.
    fn unmapped(self) -> Self {
        if self.first >> 32 != 0xffff {
            return self;
        }
        Self { first: self.first & 0xffff_ffff, prefix: self.prefix.saturating_sub(96), width: 32 }
    }

    pub fn with_prefix(self, prefix: u32) -> Self {
        Self { prefix, ..self }
    }

    /// The highest host number.
    pub fn last_host(self) -> u128 {
        low_bits(self.width - self.prefix)
    }

    pub fn host(self, number: u128) -> Option<String> {
        (number <= self.last_host()).then(|| self.address_text(self.first | number))
    }

    pub fn netmask(self) -> String {
        self.address_text(low_bits(self.width) & !self.last_host())
    }

    /// The range numbered `number` among those with the longer `prefix`, if there are that many.
    pub fn subnet(self, prefix: u32, number: u128) -> Option<Self> {
        let offset = number.unbounded_shl(self.width - prefix);
        (number <= low_bits(prefix - self.prefix)).then_some(Self {
            first: self.first | offset,
            prefix,
            ..self
        })
    }

    /// The first range with the longer `prefix` that starts after `previous` ends.
    pub fn subnet_after(self, prefix: u32, previous: Option<Self>) -> Option<Self> {
        let Some(previous) = previous else { return self.subnet(prefix, 0) };
        let last_used = (previous.first | previous.last_host()) - self.first;
        self.subnet(prefix, last_used.unbounded_shr(self.width - prefix).checked_add(1)?)
    }

    pub fn contains(self, other: Self) -> bool {
        other.prefix >= self.prefix && other.first & !self.last_host() == self.first
    }

    fn address_text(self, address: u128) -> String {
        if self.width == 32 || address >> 32 == 0xffff {
            Ipv4Addr::from(address as u32).to_string()
        } else {
            Ipv6Addr::from(address).to_string()
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address_text(self.first), self.unmapped().prefix)
    }
}

fn low_bits(count: u32) -> u128 {
    !u128::MAX.unbounded_shl(count)
}

fn decimal(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// Leading zeros are allowed, and never mean octal.
fn parse_address(text: &str) -> Option<(u128, u32)> {
    let Some((groups, last)) = text.rsplit_once(':') else {
        return Some((parse_dotted(text)?.to_bits().into(), 32));
    };
    let text = parse_dotted(last).map_or_else(|| text.to_owned(), |dotted| format!("{groups}:{dotted}"));
    let short = text.split(':').map(|mut group| {
        while group.len() > 4 && group.starts_with('0') && !group.contains('.') {
            group = &group[1..];
        }
        group
    });
    Some((short.collect::<Vec<_>>().join(":").parse::<Ipv6Addr>().ok()?.to_bits(), 128))
}

fn parse_dotted(text: &str) -> Option<Ipv4Addr> {
    let octets: Vec<u8> =
        text.split('.').map(|octet| decimal(octet)?.try_into().ok()).collect::<Option<_>>()?;
    <[u8; 4]>::try_from(octets).ok().map(Ipv4Addr::from)
}
