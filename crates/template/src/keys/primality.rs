//! AWS-LC's primality test, which its safe wrapper does not offer. All of the crate's unsafe code is here.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use aws_lc_sys as sys;

/// Judges two random, odd, big-endian numbers above 3. `None` if the library fails.
///
/// The verdict is that of the Miller-Rabin test by which the library makes its own keys. Fermat's test only
/// weeds out composites before it, two at a time, which AVX-512 does faster than one alone.
pub(super) fn are_prime(numbers: [Box<[u8]>; 2]) -> Option<[bool; 2]> {
    // SAFETY: this has no preconditions, and the result is the caller's to free.
    let scratch = unsafe { Owned::new(sys::BN_CTX_new(), sys::BN_CTX_free) }?;
    let (a, b) = (Trial::new(&numbers[0], &scratch)?, Trial::new(&numbers[1], &scratch)?);
    // SAFETY: all pointers are live and distinct, and each Montgomery context is that of its modulus.
    succeeded(unsafe {
        sys::BN_mod_exp_mont_consttime_x2(
            a.power.pointer,
            a.base.pointer,
            a.exponent.pointer,
            a.candidate.pointer,
            a.montgomery.pointer,
            b.power.pointer,
            b.base.pointer,
            b.exponent.pointer,
            b.candidate.pointer,
            b.montgomery.pointer,
            scratch.pointer,
        )
    })?;
    Some([a.verdict(&scratch)?, b.verdict(&scratch)?])
}

/// For a prime, `power`, which is `base` to the `exponent` modulo `candidate`, comes out as 1.
struct Trial {
    candidate: Number,
    /// Half the candidate. Any base would do, but the AVX-512 code takes only one of full length.
    base: Number,
    /// The candidate less one.
    exponent: Number,
    power: Number,
    montgomery: Owned<sys::BN_MONT_CTX>,
}

impl Trial {
    fn new(digits: &[u8], scratch: &Owned<sys::BN_CTX>) -> Option<Self> {
        let (candidate, base, exponent) = (number(digits)?, number(digits)?, number(digits)?);
        // SAFETY: all pointers are live, a shift may be done in place, and the context is the caller's to free.
        let montgomery = unsafe {
            succeeded(sys::BN_rshift1(base.pointer, base.pointer))?;
            succeeded(sys::BN_sub_word(exponent.pointer, 1))?;
            let made = sys::BN_MONT_CTX_new_consttime(candidate.pointer, scratch.pointer);
            Owned::new(made, sys::BN_MONT_CTX_free)?
        };
        Some(Self { candidate, base, exponent, power: number(&[0])?, montgomery })
    }

    fn verdict(&self, scratch: &Owned<sys::BN_CTX>) -> Option<bool> {
        const NO_TRIAL_DIVISION: i32 = 0;
        let mut is_prime = 0;
        // SAFETY: all pointers are live, and the callback may be null.
        unsafe {
            if sys::BN_is_one(self.power.pointer) == 1 {
                succeeded(sys::BN_primality_test(
                    &raw mut is_prime,
                    self.candidate.pointer,
                    sys::BN_prime_checks_for_generation,
                    scratch.pointer,
                    NO_TRIAL_DIVISION,
                    null_mut(),
                ))?;
            }
        }
        Some(is_prime == 1)
    }
}

type Number = Owned<sys::BIGNUM>;

fn number(digits: &[u8]) -> Option<Number> {
    // SAFETY: the slice is valid for its length. Given null, the call makes a number for the caller to free.
    unsafe { Owned::new(sys::BN_bin2bn(digits.as_ptr(), digits.len(), null_mut()), sys::BN_free) }
}

fn succeeded(status: i32) -> Option<()> {
    (status == 1).then_some(())
}

struct Owned<T> {
    pointer: *mut T,
    free: unsafe extern "C" fn(*mut T),
}

impl<T> Owned<T> {
    /// # Safety
    /// `pointer` is null, or has no other owner and is freed by `free`.
    unsafe fn new(pointer: *mut T, free: unsafe extern "C" fn(*mut T)) -> Option<Self> {
        (!pointer.is_null()).then(|| Self { pointer, free })
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`.
        unsafe { (self.free)(self.pointer) }
    }
}

#[cfg(test)]
mod tests {
    use num_bigint::BigUint;

    use super::*;

    #[test]
    fn known_numbers_get_their_verdicts_in_either_place() {
        let below_2_to_1024 = |distance: u32| (BigUint::from(1u32) << 1024u32) - distance;
        let (prime, composite) = (below_2_to_1024(105), below_2_to_1024(107));
        // A Carmichael number passes Fermat's test.
        let carmichael = BigUint::from(1171u64 * 2341 * 3511);
        let judge = |a: &BigUint, b: &BigUint| are_prime([a, b].map(|it| it.to_bytes_be().into())).unwrap();
        assert_eq!(judge(&prime, &composite), [true, false]);
        assert_eq!(judge(&composite, &prime), [false, true]);
        assert_eq!(judge(&carmichael, &prime), [false, true]);
    }
}
