//! RSA keys. Finding their primes takes longer than all else that a chart does.
//!
//! The search is put together from three libraries, because each one's own takes about three times as long:
//! `crypto-primes` has the quick sieve, AWS-LC the quick exponentiation, and `rsa` makes a key of two primes.

mod primality;

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::mpsc;

use crypto_primes::hazmat::{SetBits, SmallFactorsSieve, random_odd_integer};
use rsa::pkcs8::EncodePrivateKey;
use rsa::rand_core::UnwrapErr;
use rsa::{BoxedUint, PrivateKey};

const PUBLIC_EXPONENT: u64 = 65_537;
const MOST_THREADS: usize = 8;

#[derive(Debug, thiserror::Error)]
#[error("cannot generate an RSA key")]
pub(crate) struct KeyError;

type Primes = mpsc::Receiver<Result<BoxedUint, KeyError>>;

/// A chart that wants one key usually wants several. So the first request sets a thread to work on each core,
/// and each keeps one prime ready until this is dropped.
#[derive(Default)]
pub(crate) struct Keys {
    primes_by_bits: HashMap<u32, Primes>,
}

impl Keys {
    /// A key with a modulus of `bits` bits, in PKCS #8 form.
    pub fn rsa(&mut self, bits: u32) -> Result<Vec<u8>, KeyError> {
        let primes = self.primes_by_bits.entry(bits).or_insert_with(|| start_searching(bits / 2));
        let next = || primes.recv().unwrap_or(Err(KeyError));
        let key = PrivateKey::from_p_q(next()?, next()?, PUBLIC_EXPONENT.into()).map_err(|_| KeyError)?;
        Ok(key.to_pkcs8_der().map_err(|_| KeyError)?.as_bytes().to_vec())
    }
}

fn start_searching(bits: u32) -> Primes {
    let (sender, receiver) = mpsc::sync_channel(0);
    for _ in 0..std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) {
        let sender = sender.clone();
        // If no thread starts, the channel closes, and that is the error.
        let _ = std::thread::Builder::new().spawn(move || while sender.send(prime(bits)).is_ok() {});
    }
    receiver
}

/// Each search starts from a random number of its own, so no two primes lie close together.
fn prime(bits: u32) -> Result<BoxedUint, KeyError> {
    let bits = NonZeroU32::new(bits).ok_or(KeyError)?;
    loop {
        // With the top two bits set, the product of two primes has the full length.
        let start =
            random_odd_integer::<BoxedUint, _>(&mut UnwrapErr(getrandom::SysRng), bits, SetBits::TwoMsb);
        let sieve = SmallFactorsSieve::new(start.map_err(|_| KeyError)?.get(), bits, false);
        let mut candidates = sieve.map_err(|_| KeyError)?.filter(suits_the_exponent);
        while let Some(pair) = candidates.next().zip(candidates.next()) {
            let pair = <[_; 2]>::from(pair);
            let verdicts =
                primality::are_prime(pair.each_ref().map(BoxedUint::to_be_bytes)).ok_or(KeyError)?;
            if let Some((prime, _)) = pair.into_iter().zip(verdicts).find(|(_, is_prime)| *is_prime) {
                return Ok(prime);
            }
        }
    }
}

/// There is no private exponent if the public one divides `candidate - 1`.
fn suits_the_exponent(candidate: &BoxedUint) -> bool {
    let digits = candidate.to_be_bytes();
    digits.iter().fold(0, |rest, digit| (rest << 8 | u64::from(*digit)) % PUBLIC_EXPONENT) != 1
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::rsa::KeyPair;

    use super::*;

    #[test]
    fn keys_are_valid_distinct_and_of_full_length() {
        let mut keys = Keys::default();
        let made = [2048, 2048, 4096].map(|bits| (bits, keys.rsa(bits).unwrap()));
        assert_ne!(made[0], made[1]);
        for (bits, der) in made {
            let key = KeyPair::from_pkcs8(&der).unwrap();
            assert_eq!(key.public_modulus_len() * 8, bits as usize);
        }
    }

    #[test]
    fn a_prime_just_above_a_multiple_of_the_exponent_is_passed_over() {
        let suits = |number: u64| suits_the_exponent(&number.into());
        assert_eq!([14 * PUBLIC_EXPONENT + 1, 14 * PUBLIC_EXPONENT + 3].map(suits), [false, true]);
    }
}
