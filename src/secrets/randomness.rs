//! Tells what a machine generated from what a person wrote, by which of the two explains it better.

/// In bits: how unexpected each letter is after each other one, counted in the words of source code.
#[rustfmt::skip]
const LETTER_PAIRS: [&[u8; 26]; 26] = [
    b"95448759597353959343568769", b"36563689369379379447399959", b"38683793594468269463579979",
    b"46642659389578469447569869", b"47436569799453856334866579", b"37653479299467369445499969",
    b"58792754399664479346589969", b"27862999399869389564597978", b"56445559999452359543959796",
    b"58782778597888377726395898", b"57761568399675649834587988", b"37752689398378379855578949",
    b"25662889398647439756599999", b"48433538596686479732669989", b"66558669686442549354455899",
    b"38773885597378349354479979", b"78955998799467678768186988", b"38552769396755369544568959",
    b"59482874396677458742497959", b"39572784299678469345588759", b"54554669499443749333899799",
    b"39681688399567579767999789", b"39763784398563378355898899", b"48463685399577726662889669",
    b"56585778599543429734985866", b"39681997498789597969669876",
];

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Lower,
    /// A capital that opens a word.
    Capital,
    Digit,
    Separator,
    Symbol,
    /// A capital after another.
    Upper,
}

/// In bits: how unexpected each of the first five classes is after each class.
const CLASS_PAIRS: [[f32; 5]; 6] = [
    [0.3, 3.5, 6.0, 3.3, 4.5],
    [0.7, 2.0, 5.0, 5.0, 5.0],
    [3.5, 3.5, 1.0, 2.0, 3.0],
    [0.9, 2.0, 3.0, 4.0, 5.0],
    [1.7, 2.5, 3.5, 4.0, 1.7],
    [4.5, 0.4, 5.0, 3.0, 4.5],
];

/// By how many bits chance explains `value` better than language does. Names and code come out
/// below zero, and random text gains about two with each character.
pub(super) fn surprise(value: &str) -> f32 {
    let (mut bits, mut previous, mut letter) = (0.0, Class::Separator, 0);
    let is_one_case = !value.bytes().any(|byte| byte.is_ascii_lowercase());
    for byte in value.bytes() {
        let (class, mut choice) = match byte {
            b'a'..=b'z' => (Class::Lower, 4.4),
            b'A'..=b'Z' if is_one_case => (Class::Lower, 4.4),
            b'A'..=b'Z' => (Class::Capital, 4.4),
            b'0'..=b'9' => (Class::Digit, 3.3),
            b'_' | b'-' | b'.' | b'/' | b' ' => (Class::Separator, 2.0),
            _ if b"()[]{}<>\"',:;=".contains(&byte) => (Class::Symbol, 3.5),
            _ => (Class::Symbol, 6.0),
        };
        let follows_capital = matches!(previous, Class::Capital | Class::Upper);
        if byte.is_ascii_alphabetic() {
            let next = usize::from(byte.to_ascii_lowercase() - b'a');
            if follows_capital || previous == class {
                choice = f32::from(LETTER_PAIRS[letter][next] - b'0');
            }
            letter = next;
        }
        bits += CLASS_PAIRS[previous as usize][class as usize] + choice;
        previous = if class == Class::Capital && follows_capital { Class::Upper } else { class };
    }
    bits - value.len() as f32 * f32::from(alphabet_size(value)).log2()
}

/// Of the smallest common alphabet that holds `value`.
fn alphabet_size(value: &str) -> u8 {
    let has = |class: fn(&u8) -> bool| u8::from(value.as_bytes().iter().any(class));
    let (cases, digits) =
        (has(u8::is_ascii_lowercase) + has(u8::is_ascii_uppercase), has(u8::is_ascii_digit));
    if cases == 1 && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') {
        return 16;
    }
    let symbols = match has(|byte| !byte.is_ascii_alphanumeric() && !b"+/=_-.".contains(byte)) {
        0 => 3 * has(u8::is_ascii_punctuation),
        _ => 20,
    };
    (26 * cases + 10 * digits + symbols).max(10)
}

pub(super) fn looks_random(value: &str) -> bool {
    let has_letters = value.bytes().any(|byte| byte.is_ascii_alphabetic());
    value.len() >= 8 && value.is_ascii() && has_letters && surprise(value) >= 5.0
}

/// Whether `value` is a word, or a name made of words.
pub(super) fn is_readable(value: &str) -> bool {
    value.len() >= 3 && surprise(value) < 0.0
}
