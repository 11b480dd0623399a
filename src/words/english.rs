//! What a stemmer does not know about English.

/// Words of grammar, which say nothing about a subject.
pub const STOP_WORDS: &str = "a about after all also am an and any are as at be been before \
    being both but by can could d did do does doing during each for from had has have having he \
    her hers him his how i if in into is it its ll m me might my of on or our re s she should so \
    some such t than that the their them then there these they this those to us ve was we were \
    what when where which while who whom whose why will with would you your";

pub fn is_stop_word(word: &str) -> bool {
    is_among(STOP_WORDS, word)
}

/// Words that mostly frame a question, as in "what kind of", but can be its subject.
pub fn is_vague(word: &str) -> bool {
    const WORDS: &str = "according anything describe described ever kind kinds likely many mention \
        mentioned much often recently something sort thing things type types";
    is_among(WORDS, word)
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// A question asks "did it break", and the answer says "it broke".
pub fn base_form(word: &str) -> &str {
    match word {
        "ate" | "eaten" => "eat",
        "became" => "become",
        "began" | "begun" => "begin",
        "bought" => "buy",
        "broke" | "broken" => "break",
        "brought" => "bring",
        "built" => "build",
        "came" => "come",
        "caught" => "catch",
        "children" => "child",
        "chose" | "chosen" => "choose",
        "drew" | "drawn" => "draw",
        "drove" | "driven" => "drive",
        "fell" | "fallen" => "fall",
        "felt" => "feel",
        "flew" | "flown" => "fly",
        "forgot" | "forgotten" => "forget",
        "found" => "find",
        "froze" | "frozen" => "freeze",
        "gave" | "given" => "give",
        "got" | "gotten" => "get",
        "grew" | "grown" => "grow",
        "heard" => "hear",
        "held" => "hold",
        "hid" | "hidden" => "hide",
        "hung" => "hang",
        "kept" => "keep",
        "knew" | "known" => "know",
        "led" => "lead",
        "lost" => "lose",
        "made" => "make",
        "meant" => "mean",
        "men" => "man",
        "met" => "meet",
        "paid" => "pay",
        "people" => "person",
        "ran" => "run",
        "rebuilt" => "rebuild",
        "rewrote" | "rewritten" => "rewrite",
        "said" => "say",
        "saw" | "seen" => "see",
        "sent" => "send",
        "shown" => "show",
        "sold" => "sell",
        "spent" => "spend",
        "spoke" | "spoken" => "speak",
        "taught" => "teach",
        "thought" => "think",
        "threw" | "thrown" => "throw",
        "told" => "tell",
        "took" | "taken" => "take",
        "understood" => "understand",
        "went" | "gone" | "goes" => "go",
        "women" => "woman",
        "wrote" | "written" => "write",
        _ => word,
    }
}

/// The number of the month with this name.
pub fn month(word: &str) -> Option<i8> {
    const NAMES: &str = "january february march april may june july august september october \
        november december";
    NAMES.split(' ').zip(1..).find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, n)| n)
}
