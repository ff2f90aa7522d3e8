//! Random expressions, from a grammar that is mostly, but not always, well typed.

use fastrand::Rng;

pub const PRELUDE: &str = r#"
resource "terraform_data" "later" {
  input = { s = "a-b", n = 2, b = true, l = tolist(["x", "y"]), m = tomap({ k = "v" }) }
}
locals {
  later = terraform_data.later.output
}
"#;

/// For each sort: its letter, its leaves, and its forms, in which `§` and a letter stand for an expression.
const GRAMMAR: [(char, &[&str], &[&str]); 6] = [
    (
        'S',
        &[
            r#""""#,
            r#""a""#,
            r#""b,a""#,
            r#"" Héllo ""#,
            r#""12""#,
            r#""true""#,
            r#""x\ny\n""#,
            "local.later.s",
            r#"sensitive("s")"#,
            "tostring(null)",
        ],
        &[
            r#""${§S}-${§N}""#,
            r#""p${§S}""#,
            r#""%{ if §B }y%{ else }${§S}%{ endif }""#,
            r#""%{ for v in §L }${v};%{ endfor }""#,
            "upper(§S)",
            "title(§S)",
            "trimspace(§S)",
            "chomp(§S)",
            "strrev(§S)",
            "join(§S, §L)",
            "substr(§S, §N, §N)",
            "replace(§S, §S, §S)",
            r#"format("%s|%v|%05.1f", §S, §A, §N)"#,
            "jsonencode(§A)",
            "yamlencode(§A)",
            "md5(§S)",
            "base64encode(§S)",
            "urlencode(§S)",
            "trimprefix(§S, §S)",
            "trim(§S, §S)",
            "indent(§N, §S)",
            "coalesce(§S, §S)",
            "element(§L, §N)",
            "lookup(§M, §S, §S)",
            "§L[§N]",
            "§M[§S]",
            "tostring(§A)",
            "(§B ? §S : §S)",
            "one(§L)",
            "nonsensitive(§S)",
        ],
    ),
    (
        'N',
        &["0", "1", "2", "-1", "1.5", "0.1", "1e20", "local.later.n", "sensitive(3)"],
        &[
            "(§N + §N)",
            "(§N - §N)",
            "(§N * §N)",
            "(§N % 3)",
            "(§N / 4)",
            "(-§N)",
            "length(§L)",
            "length(§S)",
            "length(§M)",
            "max(§N, §N)",
            "min([§N, §N]...)",
            "abs(§N)",
            "ceil(§N)",
            "floor(§N)",
            "signum(§N)",
            "tonumber(§S)",
            "index(§L, §S)",
            "sum([§N, §N])",
            "(§B ? §N : §N)",
        ],
    ),
    (
        'B',
        &["true", "false", "local.later.b", "sensitive(true)"],
        &[
            "(§A == §A)",
            "(§S != §S)",
            "(§N < §N)",
            "(§N >= §N)",
            "(§B && §B)",
            "(§B || §B)",
            "!§B",
            "contains(§L, §S)",
            "can(§A)",
            "startswith(§S, §S)",
            "endswith(§S, §S)",
            "strcontains(§S, §S)",
            "alltrue([§B, §B])",
            "anytrue([§B, §B])",
            "(§A == null)",
            "issensitive(§A)",
        ],
    ),
    (
        'L',
        &[
            "[]",
            r#"["b", "a", "b"]"#,
            r#"tolist(["a"])"#,
            r#"toset(["z", "a"])"#,
            "local.later.l",
            r#"sensitive(["s"])"#,
        ],
        &[
            "[§S, §S]",
            "[§A]",
            "concat(§L, §L)",
            "distinct(§L)",
            "sort(§L)",
            "reverse(§L)",
            "compact(§L)",
            "flatten([§L, §A])",
            "toset(§L)",
            "tolist(§L)",
            "split(§S, §S)",
            "keys(§M)",
            "values(§M)",
            "slice(§L, 0, §N)",
            "setunion(§L, §L)",
            "setintersection(§L, §L)",
            "setsubtract(§L, §L)",
            "coalescelist(§L, §L)",
            r#"formatlist("%s=%s", §L, §S)"#,
            "[for v in §L : v if §B]",
            r#"[for k, v in §M : "${k}${§S}"]"#,
            "§A[*]",
            "(§B ? §L : §L)",
            r#"regexall("[a-z]", §S)"#,
            "matchkeys(§L, §L, §L)",
        ],
    ),
    (
        'M',
        &[
            "{}",
            r#"{ a = "1", b = "2" }"#,
            r#"tomap({ a = "x" })"#,
            "local.later.m",
            r#"sensitive({ a = "s" })"#,
        ],
        &[
            "{ a = §S, (§S) = §A }",
            "merge(§M, §M)",
            "tomap(§M)",
            "zipmap(§L, §L)",
            "{ for v in §L : v => §S }",
            "{ for k, v in §M : k => v if §B }",
            "(§B ? §M : §M)",
        ],
    ),
    (
        'A',
        &["null", "local.later"],
        &[
            "§S",
            "§N",
            "§B",
            "§L",
            "§M",
            "§S",
            "§L",
            "§M",
            "(§B ? §A : §A)",
            "try(§A, §A)",
            "coalesce(§A, §A)",
            "setproduct(§L, §L)",
            "chunklist(§L, §N)",
            "{ for v in §L : §S => v... }",
            "transpose({ a = §L })",
            "jsondecode(jsonencode(§A))",
            "[§M, §M][*].a",
            "sensitive(§A)",
        ],
    ),
];

pub fn any(random: &mut Rng) -> String {
    let depth = random.u32(2..5);
    of_sort('A', depth, random)
}

fn of_sort(sort: char, depth: u32, random: &mut Rng) -> String {
    let sort = if random.u32(..40) == 0 || (sort == 'A' && depth == 0) {
        GRAMMAR[random.usize(..GRAMMAR.len())].0
    } else {
        sort
    };
    let (_, leaves, forms) = GRAMMAR.iter().find(|(letter, ..)| *letter == sort).unwrap_or(&GRAMMAR[0]);
    if depth == 0 || (sort != 'A' && random.u32(..4) == 0) {
        return leaves[random.usize(..leaves.len())].to_owned();
    }
    let mut parts = forms[random.usize(..forms.len())].split('§');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (sort, rest) = part.split_at(1);
        let inner = of_sort(sort.chars().next().unwrap_or('A'), depth - 1, random);
        text += &if rest.starts_with('[') || text.ends_with(['!', '-']) {
            format!("({inner}){rest}")
        } else {
            inner + rest
        };
    }
    text
}
