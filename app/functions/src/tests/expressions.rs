//! Expressions: Potok's own rules, and agreement with the `cel` crate's interpreter on all else.

use fastrand::Rng;
use potok::Value;

use crate::Expression;

const RECORD: &str = r#"{"n": 7, "price": 19.90, "big": 123456789012345678901234567890, "name": " Żuk ", "none": null,
    "type": "a", "a-b": 1, "inner": {"list": [3, 1.50, 2]}, "at": "2024-01-02T03:04:05.678901Z"}"#;

fn eval(text: &str) -> Result<Value, String> {
    text.parse::<Expression>()?.eval(&Value::from_json(RECORD).unwrap(), None)
}

#[test]
fn results() {
    for (text, wanted) in [
        ("price * n + 0.1", "139.40"),
        ("[n / 2, n / 2.0, price / 4, -price, n % 4, double(n) / 2]", "[3,3.5,4.975,-19.90,3,3.5]"),
        ("['é', 1.10, -12345678901234567.89, .5, n-0.50, 1e2]", r#"["é",1.10,-12345678901234567.89,0.5,6.50,100]"#),
        ("big + 1", "123456789012345678901234567891"),
        ("[round(price * 1.175, 2), round(price), round(n, 1), int(price), decimal('1.10')]", "[23.38,20,7.0,19,1.10]"),
        ("[math.abs(-price), math.floor(n), math.greatest(n, price), math.bitAnd(n, 2)]", "[19.90,7.0,19.90,2]"),
        ("[price == 19.9, n == 7.0, n < price, price in [19.9], 'n' in this]", "[true,true,true,true,true]"),
        ("[inner.list.sum(), inner.list.min(), inner.list.max(), [].max()]", "[6.50,1.50,3,null]"),
        ("inner.list.filter(x, x > 1.5).map(x, inner.list.map(y, y >= x, x + y))", "[[6],[5,4]]"),
        ("[has(n), has(none), has(absent), has(absent.deeper), has(inner.list[9])]", "[true,false,false,false,false]"),
        ("[absent.orValue(1), none.a.orValue(2), this.?absent.deeper, n.orValue(0)]", "[1,2,null,7]"),
        ("[type, type(n) == int, type(price), this['a-b'], this.`a-b`]", r#"["a",true,"decimal",1,1]"#),
        ("name.trim().upperAscii() + string(price) + string(size(name))", r#""ŻUK19.905""#),
        ("['%d %s'.format([n, type]), name.matches('^ Ż'), type.matches(type)]", r#"["7 a",true,true]"#),
        ("{'b': n, string(n): {1: 'x'}[1]}", r#"{"b":7,"7":"x"}"#),
        ("timestamp(at) + duration('1h')", r#""2024-01-02T04:04:05.678901Z""#),
        ("[millis(timestamp(at)), timestamp(at).getHours('Asia/Tokyo'), fromMillis(n)]", "[1704164645678,12,7]"),
        (
            "[timestamp(at) - timestamp('2024-01-02'), string(fromMillis(0))]",
            r#"["11045.678901s","1970-01-01T00:00:00Z"]"#,
        ),
        ("absent > 1 || n == 7", "true"),
        ("base64.encode(bytes(type))", r#""YQ==""#),
    ] {
        assert_eq!(eval(text).map(|value| value.to_string()).as_deref(), Ok(wanted), "{text}");
    }
}

#[test]
fn failures_name_the_expression_and_the_cause() {
    for (text, wanted) in [
        ("n *\n  9223372036854775807", "`n * 9223372036854775807`: 7 * 9223372036854775807 overflows"),
        ("price / (n - 7)", "it divides by zero"),
        ("int(big)", "does not fit an int"),
        ("none.x", "null has no field `x`"),
        ("inner.list[3]", "a list of 3 has no item 3"),
        ("name + n", "`+` cannot take a string and an int"),
        ("n.trim()", "`trim` cannot take an int"),
        ("timestamp(name)", "is not ISO 8601"),
        ("timestamp(n * 243000000000)", "use `fromMillis`"),
        ("n ? 1 : 2", "an int stands where true or false is needed"),
        ("key()", "there is no message"),
    ] {
        assert!(eval(text).is_err_and(|cause| cause.contains(wanted)), "{text}: {:?}", eval(text));
    }
}

#[test]
fn work_and_size_are_bounded() {
    let list = Value::from(vec![Value::Int(1); 2_000]);
    let nested: Expression = "this.all(a, this.all(b, this.all(c, true)))".parse().unwrap();
    assert!(nested.eval(&list, None).unwrap_err().contains("more than 1,000,000 items"));
    assert_eq!(eval(&format!("{}n{}", "[".repeat(30), "]".repeat(30))).map(|_| ()), Ok(()));
    for deep in ["(".repeat(20_000) + "n", "n".to_owned() + &" + 1".repeat(100), "[".repeat(40) + &"]".repeat(40)] {
        assert!(eval(&deep).unwrap_err().contains("nested more than 32 deep"), "{:?}", eval(&deep));
    }
    assert!(eval(&"n".repeat(70_000)).unwrap_err().contains("64 KiB"));
}

/// An expression of a type: `b`ool, `i`nt, `s`tring or `l`ist.
fn random_text(random: &mut Rng, kind: char, depth: u32) -> String {
    let forms: &[&str] = match (kind, depth) {
        ('b', 0) => &["true", "false", "yes"],
        ('i', 0) => &["0", "2", "-3", "n", "most", "inner.n"],
        ('s', 0) => &["''", "'é'", "name"],
        (_, 0) => &["[]", "list"],
        ('b', _) => &[
            "#b && #b",
            "#b || #b",
            "!#b",
            "#i < #i",
            "#i >= #i",
            "#s <= #s",
            "#i == #i",
            "#l != #l",
            "#i in #l",
            "#s.contains(#s)",
            "#s.endsWith(#s)",
            "#l.all(n, #b)",
            "#l.exists(n, #b)",
            "#l.exists_one(n, #b)",
        ],
        ('i', _) => &[
            "#i + #i",
            "#i - #i",
            "#i * #i",
            "#i / #i",
            "#i % #i",
            "-#i",
            "#b ? #i : #i",
            "#l[#i]",
            "size(#l)",
            "{'a': #i}.a",
        ],
        ('s', _) => &["#s + #s", "string(#i)", "#b ? #s : #s"],
        _ => &["[#i, #i]", "#l + #l", "#l.filter(n, #b)", "#l.map(n, #i)", "#l.map(n, #b, #i)"],
    };
    let mut parts = forms[random.usize(..forms.len())].split('#');
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |text, part| {
        let depth = random.u32(..depth);
        format!("{text}({}){}", random_text(random, part.as_bytes()[0].into(), depth), &part[1..])
    })
}

#[test]
fn the_library_agrees_on_random_expressions() {
    let record = serde_json::json!({ "yes": true, "n": -1, "most": i64::MAX, "inner": { "n": -7 }, "name": "café", "list": [-1, -2] });
    let (mut context, ours, mut random) = (cel::Context::default(), Value::of(&record).unwrap(), Rng::with_seed(1));
    record.as_object().unwrap().iter().for_each(|(name, value)| context.add_variable(name, value).unwrap());
    context.add_variable("most", i64::MAX).unwrap();
    let (mut results, mut errors) = (0, 0);
    for kind in "bbisl".chars().cycle().take(400) {
        let text = random_text(&mut random, kind, 4);
        // What fails whatever the message is refused even where it would not be reached.
        let Ok(expression) = text.parse::<Expression>() else { continue };
        let theirs = cel::Env::stdlib().compile(&text).unwrap().execute(&context);
        match (expression.eval(&ours, None), theirs) {
            (Ok(ours), Ok(theirs)) if cel::to_value(&ours).unwrap() == theirs => results += 1,
            (Err(_), Err(_)) => errors += 1,
            both => panic!("{text}: {both:?}"),
        }
    }
    assert!(results > 250 && errors > 5, "{results}, {errors}");
}

#[test]
fn damaged_text_is_refused_or_runs_and_never_panics() {
    let mut random = Rng::with_seed(2);
    let refused = (0..300).filter(|_| {
        let mut text: Vec<_> = random_text(&mut random, 'b', 2).chars().collect();
        let at = random.usize(..text.len());
        text[at] = random.choice("()[]{}.,?:'\"`\\é\n\0-u".chars().collect::<Vec<_>>()).unwrap();
        eval(&String::from_iter(text)).is_err_and(|cause| cause.contains("(at character "))
    });
    assert!(refused.count() > 150);
}
