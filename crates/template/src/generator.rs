//! The one source of whatever differs from one render to the next: random numbers, the time, and keys.

use std::collections::BTreeSet;
use std::sync::mpsc;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{self, KeySize};
use jiff::{SignedDuration, Timestamp};

use crate::Error;
use crate::error::Result;

pub struct Generator {
    /// `None` unless the results are stand-ins.
    rehearsal: Option<Rehearsal>,
    used: BTreeSet<&'static str>,
    spare_keys: Option<mpsc::Receiver<Result<Vec<u8>, KeyError>>>,
}

struct Rehearsal {
    state: u64,
    shifted: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot generate an RSA key")]
struct KeyError;

impl Generator {
    pub fn real() -> Self {
        Self { rehearsal: None, used: BTreeSet::new(), spare_keys: None }
    }

    /// Gives predictable numbers and cheap keys, for output that is only looked at.
    ///
    /// A `shifted` one differs from the other in every number it draws and in every part of the time, so two
    /// renders differ exactly where their output is generated.
    pub fn rehearsal(shifted: bool) -> Self {
        Self { rehearsal: Some(Rehearsal { state: 0, shifted }), ..Self::real() }
    }

    /// The functions that have drawn on it.
    pub fn used(&self) -> &BTreeSet<&'static str> {
        &self.used
    }

    pub(crate) fn on_behalf_of(&mut self, function: &'static str) -> &mut Self {
        self.used.insert(function);
        self
    }

    pub(crate) fn is_rehearsal(&self) -> bool {
        self.rehearsal.is_some()
    }

    pub(crate) fn now(&self) -> Timestamp {
        const SHIFT: SignedDuration = SignedDuration::from_secs(((400 * 24 + 1) * 60 + 1) * 60 + 1);
        let shifted = self.rehearsal.as_ref().is_some_and(|rehearsal| rehearsal.shifted);
        if shifted { Timestamp::now() + SHIFT } else { Timestamp::now() }
    }

    /// A number from 0 up to `bound`, which must be positive.
    pub(crate) fn below(&mut self, bound: u64) -> Result<u64> {
        let draw = match &mut self.rehearsal {
            Some(Rehearsal { state, shifted }) => {
                *state =
                    state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
                u128::from(*state >> 24) + u128::from(*shifted)
            }
            // With twice the bits of any bound, the bias of the remainder is negligible.
            None => u128::from_le_bytes(self.bytes()?),
        };
        Ok((draw % u128::from(bound)) as u64)
    }

    pub(crate) fn bytes<const COUNT: usize>(&mut self) -> Result<[u8; COUNT]> {
        let mut bytes = [0; COUNT];
        self.fill(&mut bytes).map(|()| bytes)
    }

    pub(crate) fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        if !self.is_rehearsal() {
            // The crypto library's generator takes longer to seed than most charts take to render.
            return getrandom::fill(bytes).map_err(|_| Error::new("the system gave no random numbers"));
        }
        bytes.iter_mut().try_for_each(|byte| self.below(256).map(|drawn| *byte = drawn as u8))
    }

    /// A 2048-bit RSA key in PKCS #8 form.
    ///
    /// A chart that wants one usually wants several, and each takes longer than all its rendering. So the
    /// first request sets a thread to work on each core, and each keeps one key ready until `self` is dropped.
    pub(crate) fn certificate_key(&mut self) -> Result<Vec<u8>> {
        const MOST_THREADS: usize = 8;
        let keys = self.spare_keys.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::sync_channel(0);
            for _ in 0..std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) {
                let sender = sender.clone();
                // If no thread starts, the channel closes and the key is made below.
                let _ = std::thread::Builder::new()
                    .spawn(move || while sender.send(rsa_key(KeySize::Rsa2048)).is_ok() {});
            }
            receiver
        });
        keys.recv().unwrap_or_else(|_| rsa_key(KeySize::Rsa2048)).map_err(Error::new)
    }

    /// A 4096-bit RSA key in PKCS #8 form.
    pub(crate) fn long_key(&self) -> Result<Vec<u8>> {
        rsa_key(KeySize::Rsa4096).map_err(Error::new)
    }
}

fn rsa_key(size: KeySize) -> Result<Vec<u8>, KeyError> {
    let der = rsa::KeyPair::generate(size).and_then(|key| key.as_der());
    der.map(|der| der.as_ref().to_vec()).map_err(|_| KeyError)
}
