// ---
// name: base_convert
// description: Write a whole number in decimal, hexadecimal, octal and binary
// tags: [numbers]
// command_template: >-
//   sh -c 'out=$(mktemp -d) && trap "rm -r \"$out\"" EXIT && rustc -o "$out/run" "$1" && "$out/run" "$2"'
//   sh {filepath} {number}
// args:
//   number:
//     type: string
//     description: Decimal, or with the prefix 0x, 0o or 0b
//     required: true
// ---
fn main() {
    let text = std::env::args().nth(1).unwrap_or_default();
    let (radix, digits) = match text.get(..2) {
        Some("0x") => (16, &text[2..]),
        Some("0o") => (8, &text[2..]),
        Some("0b") => (2, &text[2..]),
        _ => (10, &text[..]),
    };
    match u128::from_str_radix(digits, radix) {
        Ok(n) => println!("{n} {n:#x} {n:#o} {n:#b}"),
        Err(error) => {
            eprintln!("{text}: {error}");
            std::process::exit(1);
        }
    }
}
