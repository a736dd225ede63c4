//! Moves of words between lanes.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;

use std::array::from_fn;

use mufu::Backend;

/// Returns what a function for AVX2 gives, if the back end has that and the condition holds.
macro_rules! return_with_avx2 {
    ($backend:ident, $condition:expr, $call:expr) => {
        if $backend.has_avx2() && $condition {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: a `Backend` exists only if the CPU supports it.
            return unsafe { $call };
        }
    };
}

/// Copies the words whose bits are set in `lanes` to the start of `packed`. It may overwrite the rest.
#[inline(always)]
pub(crate) fn compress(
    backend: Backend,
    words: &[[u8; 4]; 64],
    lanes: u64,
    packed: &mut [[u8; 4]; 64],
) {
    return_with_avx2!(backend, true, avx2::compress(words, lanes, packed));
    set_bits(lanes).zip(packed).for_each(|(lane, to)| *to = words[lane % 64])
}

/// The reverse of [`compress`]. The other words stay as they are.
#[inline(always)]
pub(crate) fn expand(
    backend: Backend,
    packed: &[[u8; 4]; 64],
    lanes: u64,
    words: &mut [[u8; 4]; 64],
) {
    return_with_avx2!(backend, true, avx2::expand(packed, lanes, words));
    set_bits(lanes).zip(packed).for_each(|(lane, from)| words[lane % 64] = *from)
}

/// Writes the four columns of some rows of little-endian words. It tells whether the back end has
/// its own way to do that, and otherwise does nothing.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn transpose(
    backend: Backend,
    rows: &[[u8; 16]; 64],
    columns: [&mut [u32; 64]; 4],
) -> bool {
    return_with_avx2!(backend, !backend.has_avx512(), {
        avx2::transpose(rows, columns);
        true
    });
    false
}

/// The reverse of [`transpose`].
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn interleave(
    backend: Backend,
    columns: [&[u32; 64]; 4],
    rows: &mut [[u8; 16]; 64],
) -> bool {
    return_with_avx2!(backend, !backend.has_avx512(), {
        avx2::interleave(columns, rows);
        true
    });
    false
}

/// The four columns of eight rows of little-endian words.
#[inline(always)]
pub(crate) fn columns_of(backend: Backend, rows: &[[u8; 16]; 8]) -> [[u32; 8]; 4] {
    return_with_avx2!(backend, true, avx2::columns_of(rows));
    from_fn(|i| from_fn(|row| u32::from_le_bytes(rows[row].as_chunks().0[i])))
}

/// The reverse of [`columns_of`].
#[inline(always)]
pub(crate) fn rows_of(backend: Backend, columns: [&[u32; 8]; 4], rows: &mut [[u8; 16]; 8]) {
    return_with_avx2!(backend, true, avx2::write_rows(columns, rows));
    *rows = from_fn(|row| from_fn(|byte| columns[byte / 4][row].to_le_bytes()[byte % 4]))
}

#[inline(always)]
fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chosen_words_are_packed_and_put_back() {
        let words: [_; 64] = std::array::from_fn(|lane| [lane as u8, 1, 2, 255]);
        let mixed = (0..2000_u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        for lanes in mixed.chain([u64::MAX, 1 << 63]) {
            let is_chosen = |lane: &usize| lanes >> lane & 1 == 1;
            let chosen: Vec<_> = (0..64).filter(is_chosen).map(|lane| words[lane]).collect();
            let expected = std::array::from_fn(|i| if is_chosen(&i) { words[i] } else { [7; 4] });
            for backend in Backend::available() {
                let (mut packed, mut back) = ([[0; 4]; 64], [[7; 4]; 64]);
                compress(backend, &words, lanes, &mut packed);
                expand(backend, &packed, lanes, &mut back);
                assert_eq!((&packed[..chosen.len()], back), (&chosen[..], expected), "{backend}");
            }
        }
    }

    /// The other back ends leave this to the caller's own loop, which the tests of accesses run on each of them.
    #[test]
    fn with_avx2_rows_become_columns_and_rows_again() {
        let rows =
            std::array::from_fn(|lane| std::array::from_fn(|byte| (5 * lane + 17 * byte) as u8));
        for backend in Backend::available() {
            let (mut columns, mut again) = ([[0; 64]; 4], [[0; 16]; 64]);
            let has_own_way = backend.to_string() == "avx2";
            assert_eq!(transpose(backend, &rows, columns.each_mut()), has_own_way);
            assert_eq!(interleave(backend, columns.each_ref(), &mut again), has_own_way);
            if has_own_way {
                for (lane, row) in rows.iter().enumerate() {
                    assert_eq!(columns.map(|column| column[lane].to_le_bytes()).concat(), row);
                }
                assert_eq!(again, rows);
            }
        }
    }
}
