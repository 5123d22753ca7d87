use super::fields::number;
use super::{Eyes, Parsed, Parser};

const FILE: &str = "MSG 1 !CAL box\n\t80 7 84 8\nSTART 10 RIGHT SAMPLES\n\
    SAMPLES GAZE RIGHT HTARGET RATE 500.00\n10 1.5 -2,5 900.0 ... 4.0 5.0 6.0 ....\n\
    12 . . 0.0 ...\n14 1.5\nEND 15\n20 1 2 3 4 5 6 .....\n";

fn parse<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Parsed {
    let mut parser = Parser::default();
    for piece in pieces {
        parser.feed(piece).unwrap();
    }
    parser.finish()
}

#[test]
fn numbers_have_the_bits_of_the_standard_parser() {
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..20_000 {
        let size = (rng.f64() - 0.5) * 10f64.powi(rng.i32(0..12));
        let text = format!("{size:.*}", rng.usize(0..9));
        assert_eq!(number(text.as_bytes()), text.parse().ok(), "{text}");
    }
    for text in ["", ".", "-", "1.2.3", "inf", "1e400", "1-"] {
        assert_eq!(number(text.as_bytes()), None, "{text}");
    }
}

#[test]
fn blocks_samples_and_damage_are_told_apart() {
    let parsed = parse([FILE.as_bytes()]);
    assert_eq!(parsed.time, [10.0, 12.0, 20.0]);
    assert_eq!(parsed.eyes[4][0], -2.5);
    assert!(parsed.eyes[5][1].is_nan());
    assert_eq!(parsed.head.unwrap()[2][0], 6.0);
    assert_eq!(parsed.damaged, [7]);
    let eyes: Vec<_> = parsed.blocks.iter().map(|block| block.eyes).collect();
    assert_eq!(eyes, [Some(Eyes::Right), Some(Eyes::Both)]);
}

#[test]
fn the_size_of_the_pieces_changes_nothing() {
    let by_line = parse(FILE.split_inclusive('\n').map(str::as_bytes));
    let whole = parse([FILE.as_bytes()]);
    assert_eq!(format!("{by_line:?}"), format!("{whole:?}"));
}

#[test]
fn mutated_bytes_keep_the_columns_equally_long() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut bytes = FILE.as_bytes()[..rng.usize(1..FILE.len())].to_vec();
        for _ in 0..3 {
            let at = rng.usize(..bytes.len());
            bytes[at] = rng.u8(..);
        }
        let parsed = parse([bytes.as_slice()]);
        let mut columns = parsed.eyes.iter().chain(parsed.head.iter().flatten());
        assert!(columns.all(|column| column.len() == parsed.time.len()));
    }
}
