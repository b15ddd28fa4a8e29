"""The patterns read every finding, whatever its rule and its wording.

Each real tool runs on a few files that trip many of its rules. What the gate reads in each form of the output must be
what the tool says in a form for machines, which no pattern reads. Where it has no such form, the gate
must read what was planted.
"""

import json
import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

import pytest
from records import read_console, read_report
from support import posix, real_tools
from tool_output import read_own, runner
from tool_samples import CARGO, GO_MOD, require

pytestmark = [posix, real_tools]

PYTHON = r'''import os, sys
from typing import *
from typing import List, Optional, overload, TypedDict
import os
x=1;y = ( 2,3 ) #TODO fix
l = lambda a : a
if x == None or y == True or not x in y or type(x) == int: print(f"plain", "\d", u'a')
def Total(a, b = [], *, id=dict(), password="a\nb [x] 100%0A", on: bool=True) :
   unused = 1
   try: assert (a, b)
   except: pass
   for a in range(len(b)): yield a
   return eval(a), exec(b), gone
class cart(object):
  """adds up"""
  def add(this, n: int) -> str:
      global x
      if n is 1: return n
      else: raise NotImplemented
  def add(self): open("/tmp/a").read(); self.z = {1: 2, 1: 3}
print("%s %s" % (1,), "{} {}".format(1), "{a}".format(b=1), "%(a)s" % (1,), "%y" % 1, "{".format(), "{} {0}".format(1))
print("%s" % {"a": 1}, "%(a)s %s" % {"a": 1, "b": 2}, "%(a)s" % {"b": 1}, "%*s %(a)s" % {}, "".format(1))
def typed(a: int, b: Optional[str], c: List[int] = None) -> int:
    a + "b", b.upper(), c["d"], typed(), a(), a.gone, [1][1:"a"], len(1)
    d: dict[str, int] = {"a very long key, which makes the message longer than a line": "b"}
    e: list[int] = ["a"]  # type: ignore[misc]
    f: "Gone[int]" = []
    for _ in a: del g
    if (a, b): return
class Big(cart, TypedDict("A", {})):
    def add(self, n: str, m) -> int: ...
z = [x for x in list(sorted(set([1, 1])))]  # noqa: E999
while 1 :
    break
    x = x
# print(x)
def quoted():
    f"a docstring"
    global y
    try: open("a", "r\nw"), _(f"{x}")
    except (OSError, OSError): pass
    except OSError: pass
__all__ = ["two\nlines"]
'''
UNSAFE = """import os, sys, pickle, subprocess, random, hashlib, tempfile, telnetlib
subprocess.call("ls " + sys.argv[1], shell=True), pickle.loads(b""), random.random(), hashlib.md5(), tempfile.mktemp()
os.system("ls *"), os.chmod("a", 0o777), os.path.join("0.0.0.0"), f"select * from a where b = {x}"
"""
OUTSIDE = "return 1\nyield 2\nbreak\ncontinue\n*a, *b = 1\nfrom __future__ import gone\n"
NOTEBOOK = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 1, "source": ["import os\n", "f''"]}
PYTHON_FILES = {"a.py": PYTHON, "my dir/B-2.py": 'import os\nprint(f"")', "c.pyi": "def f(a = 1 + 1): pass\n"}
RUFF_FILES = PYTHON_FILES | {
    "n.ipynb": json.dumps({"cells": [NOTEBOOK], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}),
    "unsafe.py": UNSAFE,
    "d.pyw": "import  os\n",
    "script": "#!/usr/bin/python\nimport  os\n",
    "e.py": b"\xff",
    "pyproject.toml": "[project]\nname = 1\n",
}
SCRIPT = r"""var a = 1, unused = 010; let b = "two  spaces"
function Total(x, x2) { if (x == null) return; else { debugger } eval("a"); with (a) {} ; return arguments }
for (var i in a) { continue } for (;;) {}
switch (a) { case 1: let c; case 1: gone() }
a = a; b = !!a ? true : false; new Total; a = { k: 1, k: 2, "two\nlines": 1, "two\nlines": 2, f: function () {} };
try { throw "x" } catch (e) {} finally { b = /[aa]  \-(a)/ }
if (a = NaN === a) alert(`x` + "${a}"); label: while (true) { a++; void 0; delete a["k"] }
class A extends Total { constructor() { this._x = [1,,2] } get g() {} m() {} m() {} }
const z = async () => { parseInt(a), typeof a == "strng", -0 === a }; z = 1; // todo: more
"""
# Each line has one error, by its number.
TYPED = {
    2322: 'export const a: { k: { n: number } } = { k: { n: "" } as { n: string } };',
    7006: "function f(x) {}",
    2554: "f();",
    2304: "gone();",
    2588: "a = a;",
    2349: "a();",
    2339: "a.gone;",
    18050: "null.x;",
    7053: 'a["z"];',
    2365: "1 + {};",
    2362: '"a" * 2;',
    2367: '1 === "a";',
    2564: "class A { p: number }",
    4112: "class B { override q() {} }",
    2314: "let e: Array<1, 2>;",
    1117: "let g = { k: 1, k: 2 };",
    2488: "for (const i of 1) {}",
    1016: "function h(a?: 1, b: 2) {}",
    1308: "function i() { await i; }",
    2345: 'h(1, "a (b)");',
}
TSCONFIG = '{"compilerOptions": {"strict": true, "types": [], "lib": ["es2020"], "skipLibCheck": true}}'
SHELL = r"""#!/bin/sh
echo $1 `ls` $(ls) $@ "$gone" '$a' $[1] ${#a[@]} \q; unused=1; a = 1
cd a; for f in $(ls *); do read x; cat f | grep a | wc -l; done
[ $a == b -a -n $b ]; [[ a ]]; [ a > 1 ]; [ "$?" = 0 ]; [ a=b ]; let a=1; local b=$(ls)
function f { echo -e "a\n"; printf "$a %s"; rm -rf "$a/"*; exit 256; }
ls | grep a; ps | grep a; expr 1 + 1; egrep a; tr [a-z] A; echo "~/a" $10 $(($a)) &>b
a && b || c; find . -name *.c | xargs rm; trap "rm $a" 9; sudo echo a > b; echo a > a < a
case a in b) ;; b) ;; esac; x=(1, 2); echo “a”; PATH=a; while :; do break 2 3; done
"""
C = r"""#include <stdio.h>
#include <stdlib.h>
#define UNUSED 1
#if GONE
#endif
#warning a warning [with brackets]
#pragma gone
/* /* */
static int unused; enum e { A, B }; struct s { char c; int i; }; __attribute__((deprecated)) void old(void);
static void never() {}
int f(int a, unsigned b, enum e e, float x, const char *p) {
  int c, d = 1, set, v[a]; set = 1; struct s s = {1}; char t[2] = "ab"; old(); label: a == 1;
  if (a = b) ; if (a < b && b < 0 || x == 1.0) { int a = c << 40; return a / 0; }
  switch (e) { case A: d++; case 5: d = d++; }
  printf("%s %d", a), printf(p), printf(""), free(t), t[*p] = 'ab', (char *)p, a = 1.5 * x;
  if (!a == 1 || &a || a == a || "a" == p) d = sizeof(void);
  char *m = malloc(1); free(m); free(m);
}
"""
WORKFLOW = """\
on:
  pull_request_target: {branches: ["[a"], types: [gone]}
  workflow_run: {workflows: [a]}
  schedule: [{cron: "* * *"}]
permissions: write-all
env: {"a b": 1, ACTIONS_ALLOW_UNSECURE_COMMANDS: true}
jobs:
  a:
    runs-on: gone
    needs: [gone]
    permissions: {gone: write}
    if: github.actor == 'dependabot[bot]'
    container: {image: a, credentials: {username: a, password: b}}
    strategy: {matrix: {a: [1, 1]}}
    steps:
      - uses: actions/checkout@v4
        with: {gone: 1}
      - uses: a/b@main
        if: contains('a b', github.ref)
      - run: echo "::set-output name=a::$a ${{ github.event.issue.title }}" $b >> $GITHUB_ENV
        id: 1 a
        env: {A: "${{ toJSON(secrets) }}", B: "${{ fromJSON(secrets.A).b }}"}
      - run: a
        shell: gone
        if: ${{ gone }} && true
  b:
    uses: a/b/.github/workflows/c.yml@main
    secrets: inherit
"""
YAML = """\
b:   yes\x20
a : [ 1,2 ]
a: { c: 010, d: .5, e: 'f', }
#comment
   # indented
list:
-   &unused a
-
nested:
     a:
     "a very long key (with brackets), which makes this line longer than the eighty that it may be": 1
     "two\\nlines": 1
     "two\\nlines": 2



z: 1"""
MARKDOWN = """\
Text with\ta tab and a space\x20
#No space
###  Deep.
 ## Indented ##
# One
# One
* a
+ b
   * c

1. a
3.  b


>  quote

> <b>html</b> http://a.example (a)[b] [a]() [ a ](#gone) ![](a) ** a ** ` a` [a][gone] __b__ **c** _d_ *e* [here](a)
```
$ ls
```

    code

***
---

**Heading**

|a|b|
|-|-|
|a
[unused]: a"""
RUST = """\
#![warn(unsafe_code)]
use std::fmt;
pub fn f(a: u8, v: &Vec<u8>, s: &String, unused: f32) -> bool {
    let mut b = a.clone() as u8 + 0 * 1; let c = 3.14159; let _Big = (1); let _d = || { return 1; };
    if v.len() == 0 { if a == a { b = b; } } else { }
    for i in 0..v.len() { println!("{}", v[i]); }
    match v.first() { Some(_) => println!("{}", "a"), _ => () }
    let _ = (v.iter().count(), s.to_string().len() > 0, format!("a"), !(a != b), a >= 0, v.get(0), c == 1.0);
    loop { break; } while true {} v.iter().map(|x| *x);
    return if a > 1 { true } else { false };
}
pub struct lower; pub enum E { EA, EB, EC }
#[deprecated] pub fn old() {} pub fn new() { old(); unsafe {} }
"""
GO = """\
package p

import ("context"; "errors"; "fmt"; "io"; "os"; "sync"; "sync/atomic"; "time"; "unsafe")

type T struct { A int `json:a`; b int `json:"b"`; C, D int `json:"c"`; E int `json:"e, omitempty"`; sync.Mutex }
func (t T) ReadByte() {}
func (t *T) String() string { return fmt.Sprintf("%s", t) }
func F(t T, x int32, s []int, e error, r io.ReadCloser, p uintptr) (T, error) {
  x = x
  s = append(s)
  x = atomic.AddInt32(&x, 1)
  _ = x == 1 || x == 1
  _ = x != 1 || x != 2
  _ = x << 40
  _ = F == nil
  _ = string(len(s))
  _ = unsafe.Pointer(p)
  _ = r.(interface{ Close() })
  u := t
  fmt.Printf("%d", "a")
  fmt.Printf("%d %d", 1)
  fmt.Printf("%d", 1, 2)
  fmt.Printf("%z", 1)
  fmt.Printf("%w", e)
  fmt.Printf("%[3]d", 1)
  fmt.Printf("%[0]d", 1)
  fmt.Printf("%[1d", 1)
  fmt.Printf("%", 1)
  fmt.Printf("%*d", "a", 1)
  fmt.Printf("%#s", F)
  fmt.Printf("a", 1)
  fmt.Println("%d", 1)
  fmt.Println("a\\n")
  fmt.Println(F)
  fmt.Println(os.Stdout, 1)
  fmt.Sprint(u.A)
  errors.As(e, x)
  errors.Join(e)
  _ = os.LinkError{"", "", "", e}
  time.Now().Format("2006-02-01")
  defer fmt.Println(time.Since(time.Now()))
  c, _ := context.WithCancel(nil)
  c, cancel := context.WithCancel(c)
  if x > 1 { cancel() }
  var w sync.WaitGroup
  for _, v := range []T{} { go func() { w.Add(1); _ = v.A }() }
  return t, e
  panic(1)
}
func Asm(a int)
//go:build a
"""
GO_TEST = """\
package p

import "testing"

func Testlower(t *testing.T) {}
func TestGo(t *testing.T) { go func() { t.Fatal() }() }
func ExampleGone() {}
func ExampleF(a int) int { return 1 }
func ExampleT_gone() {
  // Output: a
  // b

  // c
}
func FuzzA(f *testing.F) { f.Add(1, 2); f.Add("a"); f.Fuzz(func(t *testing.T, a int) { f.Log() }) }
func FuzzB(f *testing.F) { f.Fuzz(func(a int, b []int) int { return 1 }) }
func FuzzC(f *testing.F) { f.Fuzz(1); f.Fuzz(func() {}) }
"""


GO_STYLE = """\
package p
var Global_a = 42
func init() {
  // TODO: recieve
  var a = 1
  if a > 7 { if a > 8 { a++ } }
  for a < 9 { a++ }
  return
}
"""
ASSEMBLY = "TEXT ·Asm(SB),4,$0-1\n\tRET\nTEXT ·gone(SB),4,$0-0\n\tRET\n"
YAMLLINT = """\
import sys, yamllint.config, yamllint.linter
rules = yamllint.config.YamlLintConfig(file=".yamllint")
for one in yamllint.linter.run(open(sys.argv[1]).read(), rules): print(one.rule, sys.argv[1], one.line, sep="|")
"""
YAML_RULES = ["document-end", "empty-values", "key-ordering", "octal-values", "quoted-strings"]


def sarif(text):
    cases = read_report("sarif", text).cases
    return [(case.id, case.file, case.line) for case in cases if case.id not in ("note", "executionSuccessful")]


def entries(*keys, within=None):
    """A reader of JSON in which each finding is an object with these keys for its id, its file and its line."""

    def read(text):
        return [[one[key] for key in keys] for one in (json.loads(text)[within] if within else json.loads(text))]

    return read


def fields(text):
    return [line.split("|") for line in text.splitlines()]


def planted(*findings):
    return lambda _: findings


def mypy(text):
    found = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    return [(one["code"], one["file"], one["line"]) for one in found if one["severity"] == "error"]


def pyright(text):
    found = json.loads(text)["generalDiagnostics"]
    return [(one["rule"], one["file"], "range" in one and one["range"]["start"]["line"] + 1) for one in found]


def clippy(text):
    for one in (json.loads(line).get("message") for line in text.splitlines()):
        if one and one["code"]:
            spans = [span for span in one["spans"] if span["is_primary"] and span["byte_end"]]
            yield (
                one["code"]["code"],
                *min(((span["file_name"], span["line_start"]) for span in spans), default=("", 0)),
            )


def eslint(text):
    return [(one["ruleId"], file["filePath"], one["line"]) for file in json.loads(text) for one in file["messages"]]


def shellcheck(text):
    return [(f"SC{one['code']}", one["file"], one["line"]) for one in json.loads(text)]


def markdownlint(text):
    return [(one["ruleNames"][0], one["fileName"], one["lineNumber"]) for one in json.loads(text)]


def go_vet(text):
    for document in re.findall(r"(?ms)^\{$.*?^\}$", text):
        for analyzers in json.loads(document).values():
            yield from ((name, *one["posn"].split(":")[:2]) for name, found in analyzers.items() for one in found)


class Trial(NamedTuple):
    name: str
    files: dict[str, str | bytes]
    command: str  # Flags go in place of `%s`, or else at the end.
    account: str | None  # The flags for the tool's own account. With None, `read` needs none.
    read: Callable
    rules: int  # The least number of distinct rules in that account.
    forms: tuple[str, ...] = ("",)  # The flags of each form that the console reads.
    own: str | None = None  # The flags of the built-in's own form, if other patterns read that.
    lacks: dict[str, str] = {}  # What a form does not show, by its flags.


def ruff(name, flags, rules):
    forms = tuple(f"--output-format={form}" for form in ("full", "concise", "github"))
    command, account = f"ruff {flags} . script d.pyw", "--output-format=sarif"
    files = RUFF_FILES | ({"e.py": ""} if name == "ruff-format" else {})
    forms += ("--diff",) if name == "ruff-format" else ()
    return Trial(name, files, command, account, sarif, rules, forms, lacks={forms[2]: "line", "--diff": "line"})


NAMES = ["a b", "c, (d) [e]", "ü-1.f"]
GCC = "all extra pedantic shadow conversion format=2 undef vla padded float-equal cast-qual unused-macros error"
ESLINT = "module.exports = [{ ...require('@eslint/js').configs.all, languageOptions: { sourceType: 'script' } }]"
BIOME_FILES = {
    "a.cjs": SCRIPT.replace("with (a) {}", "").replace("010", "1"),
    "my dir/b.css": "a { colr: red; color: red !important; color: blue } b {}",
    "d.json": '{"a": 1, "a": 2}',
    "e.jsx": "import b from 'b'; import a from 'a';\n// biome-ignore lint/style/useConst: no\nb(<img onClick={a} />);",
    "own.grit": '`gone()` as $call where { register_diagnostic(span = $call, message = "It is gone.") }\n',
    "biome.json": '{"plugins": ["own.grit"], "formatter": {"enabled": false}}',
}
PYRIGHT = '{"typeCheckingMode": "strict", "reportImportCycles": "error"}'
WORKFLOW_FILE = ".github/workflows/a, b.yml"
TRIALS = [
    ruff("ruff", "check --select=ALL", 100),
    ruff("ruff", "check --select=ALL --preview", 115),
    ruff("ruff-format", "format --check", 1),
    Trial(
        "flake8",
        PYTHON_FILES | {"d.py": OUTSIDE},
        "flake8 -j1 --ignore= --max-complexity=1 --max-doc-length=9 *.py ./*/",
        "--format='%(code)s|%(path)s|%(row)d'",
        fields,
        55,
        own="",
    ),
    Trial(
        "pylint",
        PYTHON_FILES,
        # It is slow, so one run writes every form.
        "test -e json || pylint --enable=all --enable-all-extensions a.py */*.py"
        " -f json:json,text:text,colorized:colorized,parseable:parseable; cat",
        "json",
        entries("message-id", "path", "line"),
        65,
        ("text", "colorized", "parseable"),
        own="text",
    ),
    Trial(
        "mypy",
        PYTHON_FILES,
        "mypy --strict --no-site-packages a.py c.pyi */*.py",
        "-O json",
        mypy,
        15,
        ("", "--pretty"),
        own="",
    ),
    Trial(
        "pyright",
        PYTHON_FILES | {"pyrightconfig.json": PYRIGHT, "d.py": "import e\n", "e.py": "import d\n"},
        "pyright",
        "--outputjson",
        pyright,
        24,
        own="--outputjson",
        lacks={"--outputjson": "line"},
    ),
    Trial(
        "bandit",
        PYTHON_FILES | {"unsafe.py": UNSAFE},
        "bandit -qr .",
        "-f json",
        entries("test_id", "filename", "line_number", within="results"),
        14,
    ),
    Trial("eslint", {"a.js": SCRIPT, "b c.js": "gone()", "eslint.config.cjs": ESLINT}, "eslint", "-f json", eslint, 65),
    Trial(
        "biome",
        BIOME_FILES,
        "biome ci --max-diagnostics=none",
        "--reporter=sarif --colors=off",
        sarif,
        30,
        ("", "--colors=off", "--reporter=github"),
    ),
    Trial(
        "tsc",
        {"my dir/b (1).ts": "\n".join(TYPED.values()), "tsconfig.json": TSCONFIG},
        "tsc --noEmit",
        None,
        planted(*((f"TS{code}", "my dir/b (1).ts", line) for line, code in enumerate(TYPED, 1))),
        20,
        ("", "--pretty"),
    ),
    Trial(
        "shellcheck",
        {"a.sh": SHELL, "my dir/b.sh": "echo $1"},
        "shellcheck -o all a.sh */*.sh",
        "-f json",
        shellcheck,
        55,
        ("", "-f gcc"),
        own="-f gcc",
        lacks={"": "line"},
    ),
    Trial(
        "gcc",
        {"a b.c": C},
        f"gcc -c -O2 -fanalyzer -W{GCC.replace(' ', ' -W')} *.c",
        "-fdiagnostics-format=sarif-stderr 2>&1",
        sarif,
        25,
    ),
    Trial(
        "actionlint",
        {WORKFLOW_FILE: WORKFLOW},
        "actionlint %s .github/*/*",
        "-format '{{json .}}'",
        entries("kind", "filepath", "line"),
        13,
        own="-oneline",
    ),
    Trial(
        "zizmor",
        {WORKFLOW_FILE: WORKFLOW.replace("gone: write", "contents: write")},
        "zizmor --offline --persona=auditor .",
        "--format=sarif",
        sarif,
        17,
        ("", "--format=github"),
    ),
    Trial(
        "yamllint",
        {
            "a, b.yml": YAML,
            ".yamllint": json.dumps({"extends": "default", "rules": dict.fromkeys(YAML_RULES, "enable")}),
            "account.py": YAMLLINT,
        },
        "%s *.yml",
        "python3 account.py",
        fields,
        17,
        tuple(f"yamllint -f {form}" for form in ("standard", "parsable", "github")),
    ),
    Trial("markdownlint", {"a b.md": MARKDOWN}, "markdownlint .", "--json 2>&1", markdownlint, 35),
    Trial(
        "codespell",
        {"teh a.txt": "Recieve\ndosen't\nWHTA\nwich\n"},
        "codespell --check-filenames",
        None,
        planted(*((word, "teh a.txt", n) for n, word in enumerate(["teh", "Recieve", "dosen't", "WHTA", "wich"]))),
        5,
    ),
    Trial(
        "clippy",
        CARGO | {"src/lib.rs": RUST},
        "cargo clippy %s -- -W clippy::pedantic -W clippy::restriction -W clippy::cargo",
        "--message-format=json",
        clippy,
        45,
        own="--message-format=json",
    ),
    Trial(
        "go-vet",
        GO_MOD | {"a b.go": GO, "a_test.go": GO_TEST, "a.s": ASSEMBLY},
        "go vet %s .",
        "-json 2>&1",
        go_vet,
        22,
        lacks={"": "id"},
    ),
    Trial(
        "golangci-lint",
        {"a b.go": GO_STYLE, "go.mod": GO_MOD["go.mod"] + "replace a.example/b => ./b\n"},
        "test -e sarif || GOLANGCI_LINT_CACHE=$TMPDIR golangci-lint run --default=all --uniq-by-line=false"
        " --show-stats=false --output.sarif.path=sarif --output.text.path=text; cat",
        "sarif",
        sarif,
        10,
        ("text",),
    ),
    *(
        Trial(
            name,
            files,
            command,
            None,
            planted(*(("finding", file, None) for file in files if file[0] != ".")),
            1,
            lacks={"": "line"},
        )
        for name, command, files in [
            ("black", "black --check --workers=1 .", {f"{name}.py": "a  = 1\n" for name in NAMES}),
            ("prettier", "prettier --check .", {f"{name}.js": "a  = 1\n" for name in NAMES}),
            (
                "rustfmt",
                "rustfmt --check *.rs",
                {"a b.rs": "fn  f() {}\n", "c.rs": "fn f() {}\r\n", ".rustfmt.toml": "newline_style = 'Unix'"},
            ),
        ]
    ),
]


def places(findings, lacks):
    return {
        (lacks != "id" and name, posixpath.normpath(file).removeprefix("/repo/"), lacks != "line" and int(line or 0))
        for name, file, line in findings
    }


@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: trial.name)
def test_every_finding_is_read(project, trial):
    require(trial.name)
    project.write(trial.files)
    output = runner(project)
    command = trial.command if "%s" in trial.command else f"{trial.command} %s"
    account = list(trial.read(trial.account and output(command % trial.account).decode()))
    assert len({name for name, _, _ in account}) >= trial.rules
    reports = [(flags, read_console(output(f"({command % flags}) 2>&1"), trial.name)) for flags in trial.forms]
    if trial.own is not None:
        reports.append((trial.own, read_own(trial.name, output(command % trial.own))))
    for flags, report in reports:
        read = [(case.id, case.file, case.line) for case in report.cases]
        assert places(read, trial.lacks.get(flags)) == places(account, trial.lacks.get(flags)), flags
        assert {case.id for case in report.errors} <= {"E902", "io-error"}, flags


def test_ruff_and_flake8_pass_over_each_others_lines(project):
    """Only under the codes that they share, since any other code may be that of a plugin."""
    require("ruff")
    require("flake8")
    project.write({"a.py": PYTHON})
    output = runner(project)
    assert read_console(output("ruff check --select=E,F,W --output-format=concise"), "flake8").cases == ()
    assert read_console(output("flake8 --ignore= --max-complexity=1 a.py"), "ruff").cases == ()
