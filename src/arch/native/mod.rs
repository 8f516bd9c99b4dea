//! The C calling convention: calls with computed arguments, and variadic calls in the other direction.
//!
//! On both targets, integers and floats fill their own registers in order, whatever does not fit takes one 8-byte
//! stack slot each, and a `va_list` parameter is passed as a pointer.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod target;

use std::ffi::c_void;

use smallvec::SmallVec;
pub use target::VaList;
use target::{INTEGER_REGISTERS, trampoline};
pub(crate) use target::{call_with_va_list, jump_through};

const FLOAT_REGISTERS: usize = 8;

/// The trampoline loads these, and leaves the results in the first of each kind.
#[derive(Default)]
#[repr(C)]
struct Registers {
    floats: [u64; FLOAT_REGISTERS],
    integers: [u64; INTEGER_REGISTERS],
}

/// The arguments of a call of a C function, gathered from left to right.
#[derive(Default)]
pub struct CCall {
    registers: Registers,
    integer_count: usize,
    float_count: usize,
    stack: SmallVec<[u64; 8]>,
}

/// Both result registers. The function's return type says which one, and how much of it, has a meaning.
pub struct CResult {
    pub integer: u64,
    pub float: u64,
}

impl CCall {
    /// An integer, extended to at least 32 bits, or a pointer.
    #[inline]
    pub fn push_integer(&mut self, value: u64) {
        match self.registers.integers.get_mut(self.integer_count) {
            Some(register) => *register = value,
            None => self.stack.push(value),
        }
        self.integer_count += 1;
    }

    /// The bits of a `float` or `double`.
    #[inline]
    pub fn push_float(&mut self, bits: u64) {
        match self.registers.floats.get_mut(self.float_count) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.float_count += 1;
    }

    /// # Safety
    /// `function` is a C function that is safe to call with these arguments, and returns no structure.
    #[inline]
    pub unsafe fn invoke(&mut self, function: *const c_void) -> CResult {
        // SAFETY: the caller's promise; the trampoline reads only the given number of stack words.
        unsafe { trampoline(function, &mut self.registers, self.stack.as_ptr(), self.stack.len()) };
        CResult { integer: self.registers.integers[0], float: self.registers.floats[0] }
    }
}

#[cfg(test)]
mod tests {
    use super::{CCall, VaList, call_with_va_list};

    fn mixed_call(pairs: u32) -> CCall {
        let mut call = CCall::default();
        call.push_integer(pairs.into());
        call.push_integer(1000);
        for index in 1..=pairs {
            call.push_integer(index.into());
            call.push_float((f64::from(index) / 2.0).to_bits());
        }
        call
    }

    unsafe extern "C" fn weigh(pairs: u32, start: u32, list: &mut VaList) -> f64 {
        // SAFETY: `mixed_call` passes that many pairs.
        let mut pair = || unsafe { list.next_integer() as f64 * list.next_double() };
        (1..=pairs).map(|index| f64::from(index) * pair()).sum::<f64>() + f64::from(start)
    }

    static WEIGH: unsafe extern "C" fn(u32, u32, &mut VaList) -> f64 = weigh;

    #[unsafe(naked)]
    unsafe extern "C" fn weigh_variadic() {
        call_with_va_list!(WEIGH, 2)
    }

    #[test]
    fn arguments_keep_their_order_through_registers_and_stack() {
        for pairs in 0..20 {
            // SAFETY: the arguments are those that `weigh` reads.
            let result = unsafe { mixed_call(pairs).invoke(weigh_variadic as *const _) };
            let expected: f64 = (1..=pairs).map(|index| f64::from(index).powi(3) / 2.0).sum();
            assert_eq!(f64::from_bits(result.float), expected + 1000.0);
        }
    }

    #[test]
    fn the_c_compiler_agrees_with_the_trampoline() {
        let mut text = [0u8; 128];
        let mut call = CCall::default();
        let format = std::ffi::CString::new("%d %.1f ".repeat(10)).unwrap();
        for word in [text.as_mut_ptr() as u64, text.len() as u64, format.as_ptr() as u64] {
            call.push_integer(word);
        }
        for index in 0..10u32 {
            call.push_integer(index.into());
            call.push_float((f64::from(index) + 0.5).to_bits());
        }
        // SAFETY: the arguments fit the format, and the buffer has the given size.
        let length = unsafe { call.invoke(libc::snprintf as *const _) }.integer as u32 as usize;
        let expected: String = (0..10).map(|index| format!("{index} {index}.5 ")).collect();
        assert_eq!(&text[..length], expected.as_bytes());
    }
}
