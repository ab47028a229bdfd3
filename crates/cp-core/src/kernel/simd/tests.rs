//! Holds each instruction set to the meaning of every operation, lane by lane.

use super::isa::{BLOCK, Isa, SHUFFLE_ENTRIES};
use fastrand::Rng;
use std::array::from_fn;
use std::cell::Cell;

fn random_bytes<const N: usize>(rng: &mut Rng) -> [u8; N] {
    from_fn(|_| if rng.bool() { rng.u8(..) } else { rng.choice([0, 1, 127, 128, 255]).unwrap() })
}

fn bytes_of<I: Isa>(isa: I, block: I::Block) -> [u8; BLOCK] {
    let row = [0; BLOCK].map(Cell::new);
    isa.store(&row, block);
    row.map(Cell::into_inner)
}

fn check_arithmetic(isa: impl Isa, rng: &mut Rng) {
    let (a, b): ([u8; BLOCK], [u8; BLOCK]) = (random_bytes(rng), random_bytes(rng));
    let (x, y) = (isa.load(&a.map(Cell::new)), isa.load(&b.map(Cell::new)));
    let expect = |name: &str, block, meaning: fn(u8, u8) -> u8| {
        assert_eq!(bytes_of(isa, block), from_fn(|at| meaning(a[at], b[at])), "{name}");
    };
    expect("splat", isa.splat(200), |_, _| 200);
    expect("and", isa.and(x, y), |a, b| a & b);
    expect("or", isa.or(x, y), |a, b| a | b);
    expect("xor", isa.xor(x, y), |a, b| a ^ b);
    expect("add", isa.add(x, y), u8::wrapping_add);
    expect("monus", isa.monus(x, y), u8::saturating_sub);
    expect("min", isa.min(x, y), u8::min);
    expect("where_zero", isa.where_zero(x), |a, _| if a == 0 { 255 } else { 0 });
    expect("count_ones", isa.count_ones(x), |a, _| a.count_ones() as u8);
    assert_eq!(isa.nonzero(x), (0..BLOCK).map(|at| u128::from(a[at] != 0) << at).sum(), "nonzero");
    assert_eq!(isa.sum(x), a.iter().map(|&byte| u64::from(byte)).sum(), "sum");
}

fn check_lookup(isa: impl Isa, len: usize, rng: &mut Rng) {
    let table: [u8; SHUFFLE_ENTRIES] = from_fn(|_| rng.u8(..));
    let indexes: [u8; BLOCK] = from_fn(|_| rng.usize(..len) as u8);
    let found = isa.lookup(&table, len, isa.load(&indexes.map(Cell::new)));
    assert_eq!(bytes_of(isa, found), indexes.map(|at| table[usize::from(at)]), "lookup in {len}");
}

fn check_pack(isa: impl Isa, rng: &mut Rng) {
    let (a, b) = (rng.u128(..), rng.u128(..));
    let lanes = rng.choice([0, u128::MAX, a, a & b, a | b]).unwrap();
    let bytes: [u8; BLOCK] = from_fn(|_| rng.u8(..));
    let expected: Vec<u8> =
        (0..BLOCK).filter(|at| lanes >> at & 1 == 1).map(|at| bytes[at]).collect();
    for gap in [0, rng.usize(..BLOCK), BLOCK] {
        // On the heap, so that a memory checker sees any access past the rows.
        let row: Vec<_> = vec![0; gap].into_iter().chain(bytes).map(Cell::new).collect();
        isa.pack(&isa.select(lanes), row.last_chunk().unwrap(), row.first_chunk().unwrap());
        assert_eq!(
            row[..expected.len()].iter().map(Cell::get).collect::<Vec<_>>(),
            expected,
            "pack"
        );
    }
}

fn check(isa: impl Isa) {
    let rng = &mut Rng::with_seed(0);
    for len in 1..=SHUFFLE_ENTRIES {
        check_arithmetic(isa, rng);
        check_lookup(isa, len, rng);
        check_pack(isa, rng);
    }
}

#[test]
fn every_available_instruction_set_does_what_the_operations_say() {
    check(super::portable::Portable);
    #[cfg(target_arch = "x86_64")]
    {
        super::avx2::Avx2::detect().into_iter().for_each(check);
        super::avx512::Avx512::detect().into_iter().for_each(check);
    }
    for level in
        [crate::Simd::Avx2, crate::Simd::Avx512].iter().filter(|level| !level.is_available())
    {
        // The harness would swallow `eprintln`.
        let note =
            format!("skipped: no test runs the {level} kernel, which this processor lacks\n");
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
    }
}
