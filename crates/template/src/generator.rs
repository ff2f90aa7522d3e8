//! The one source of whatever differs from one render to the next: random numbers, the time, and keys.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use crate::Error;
use crate::error::Result;
use crate::keys::Keys;

pub struct Generator {
    /// `None` unless the results are stand-ins.
    rehearsal: Option<Rehearsal>,
    used: BTreeSet<&'static str>,
    keys: Keys,
}

struct Rehearsal {
    state: u64,
    shifted: bool,
}

impl Generator {
    pub fn real() -> Self {
        Self { rehearsal: None, used: BTreeSet::new(), keys: Keys::default() }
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

    /// In PKCS #8 form.
    pub(crate) fn rsa_key(&mut self, bits: u32) -> Result<Vec<u8>> {
        self.keys.rsa(bits).map_err(Error::new)
    }
}
