"""What loosens each tool's configuration, and what does not."""

import pytest
from comparing import HOOKS, PYPROJECT, check, ci, moved
from workflows import WORKFLOW

W, N = "weaker setting", "noted setting"


def of(command, file, text):
    """Make the cases for one configuration. Each replaces a text in it, or else makes the edits that it is given."""

    def case(change, *expected):
        edits = change if isinstance(change, dict) else {file: change}
        return ci(command) | {file: text}, edits, expected

    return case


RUFF = (
    '[tool.ruff.lint]\nselect = ["E", "F", "S"]\nignore = ["E501"]\n\n'
    '[tool.ruff.lint.per-file-ignores]\n"tests/*" = ["S101"]\n'
)
RUFF_TOML = RUFF.replace("tool.ruff.", "")
ruff = of("ruff check .", PYPROJECT, RUFF)
TOP = "[tool.ruff.lint]\n"
mypy = of("mypy src", PYPROJECT, "[tool.mypy]\nstrict = true\nwarn_unreachable = true\n")
OVERRIDE = "warn_unreachable = true\n"
pyright = of("pyright", "pyrightconfig.json", '{\n  "typeCheckingMode": "strict",\n  "include": ["src", "tests"]\n}\n')
ty = of("ty check", "ty.toml", '[rules]\nunused-ignore-comment = "error"\n')
pytest_ = of(
    "pytest", PYPROJECT, '[tool.pytest.ini_options]\naddopts = "-ra --strict-markers"\nfilterwarnings = ["error"]\n'
)
coverage = of("pytest --cov=shop", PYPROJECT, "[tool.coverage.report]\nfail_under = 90\n")
flake8 = of(
    "flake8", "setup.cfg", "[flake8]\nextend-ignore = E203\nmax-complexity = 10\nper-file-ignores =\n  tests/*: E501\n"
)
pylint = of("pylint src", ".pylintrc", "[MAIN]\nfail-under = 9.5\n\n[MESSAGES CONTROL]\ndisable = missing-docstring\n")
TSCONFIG = (
    '{\n  // Strict.\n  "compilerOptions": {\n    "strict": true,\n    "target": "es2022",\n  },\n'
    '  "include": ["web"]\n}\n'
)
tsc = of("tsc --noEmit", "tsconfig.json", TSCONFIG)
FLAT = """import js from "@eslint/js";

const shared = { "no-console": "error" };

export default [
  js.configs.recommended,
  { ignores: ["dist"] },
  { rules: { ...shared, eqeqeq: ["error", "always"], complexity: ["error", 10] } },
];
"""
eslint = of("eslint .", "eslint.config.js", FLAT)
IMPORTED = {
    "eslint.config.js": 'import base from "@shop/config"\nimport { own } from "./lint/rules.js"\n'
    "export default [...base, { rules: own }]\n",
    "lint/rules.js": 'export const own = { eqeqeq: "error" }\n',
    "config/package.json": '{"name": "@shop/config", "exports": {".": {"import": "./base.js"}}}',
    "config/base.js": 'export default [{ rules: { "no-var": "error" } }]\n',
}
eslintrc = of("eslint .", ".eslintrc.yml", "extends: [eslint:recommended, airbnb]\nrules:\n  eqeqeq: 2\n")
biome = of("biome ci", "biome.json", '{\n"linter": {"rules": {\n"nursery": {"noVar": "error"}\n}}\n}\n')
prettier = of("prettier --check .", ".prettierrc", "semi: false\n")
JEST = "module.exports = {\n  coverageThreshold: { global: { lines: 90 } },\n  testEnvironment: 'node',\n};\n"
jest = of("jest --coverage", "jest.config.js", JEST)
VITEST = """import { defineConfig } from 'vitest/config'

export default defineConfig(() => {
  return {
    optimizeDeps: { exclude: ['a'] },
    test: {
      coverage: { enabled: true, thresholds: { lines: 90 } },
    },
  }
})
"""
vitest = of("vitest run", "vite.config.ts", VITEST)
turbo = of(
    "turbo run test", "turbo.json", '{"tasks": {"test": {"dependsOn": ["^test"]}, "dev": {"dependsOn": ["^build"]}}}'
)
GOLANGCI = (
    'version: "2"\nlinters:\n  enable:\n    - gosec\n    - revive\n  settings:\n    gocyclo:\n'
    "      min-complexity: 15\n"
)
golangci = of("- uses: golangci/golangci-lint-action@v8", ".golangci.yml", GOLANGCI)
GOLANGCI_1 = (
    "linters:\n  disable-all: true\n  enable: [errcheck, gofmt, gosimple, govet]\nissues:\n"
    "  exclude-rules:\n    - {path: _test\\.go, linters: [errcheck]}\n"
)
GOLANGCI_2 = (
    'version: "2"\nlinters:\n  default: none\n  enable: [errcheck, govet, staticcheck]\n'
    "  exclusions:\n    rules:\n      - {path: _test\\.go, linters: [errcheck]}\nformatters:\n"
    "  enable: [gofmt]\n"
)
golangci_1 = of("golangci-lint run", ".golangci.yml", GOLANGCI_1)
EXCLUSION = "  exclusions:\n    rules:\n      - path: %s\n        linters: [%s]\n  settings:"
cargo = of(
    "cargo clippy -- -D warnings",
    "Cargo.toml",
    '[workspace.lints.clippy]\ndbg_macro = "warn"\npedantic = { level = "deny", priority = -1 }\n',
)
members = of("cargo test", "Cargo.toml", '[workspace]\nmembers = ["core", "cli"]\ndependencies.syn = "1"\n')
DEFAULT_MEMBERS = '[workspace]\ndefault-members = ["core", "cli"]\n'
by_default, whole = (of(command, "Cargo.toml", DEFAULT_MEMBERS) for command in ("cargo test", "cargo test --workspace"))
deny = of("cargo deny check", "deny.toml", '[bans]\nmultiple-versions = "deny"\nskip = [{ name = "syn" }]\n')
codespell = of("codespell", ".codespellrc", "[codespell]\nskip = *.lock\nignore-words-list = nd\n")
typos = of("typos", "_typos.toml", '[default.extend-words]\nnd = "nd"\n')
codecov = of(
    "- uses: codecov/codecov-action@v5",
    "codecov.yml",
    "coverage:\n  status:\n    project:\n      default:\n        target: 90%\n",
)
HOOK_LIST = """repos:
  - repo: https://example.invalid/ruff
    rev: v1
    hooks:
      - id: ruff
        args: [--fix]
  - repo: https://example.invalid/hooks
    rev: v1
    hooks:
      - id: check-toml
      - id: debug-statements
      - id: pyupgrade
"""
hooks = of("pre-commit run --all-files", HOOKS, HOOK_LIST)
DEBUG = "- id: debug-statements\n"

DEMOTED = 'export default [js.configs.recommended, {\n  rules: {\n    eqeqeq: "warn",\n  },\n}]\n'
NO_DEMOTION = ('    eqeqeq: "warn",\n', "")
SILENT = '[[overrides]]\ninclude = ["tests"]\nrules.all = "ignore"\n'
ONLY_SOURCES = ("[[overrides]]", '[src]\nexclude = ["tests"]\n[[overrides]]')
CASES = {
    "eslint: a preset's rule is no longer demoted": of("eslint .", "eslint.config.js", DEMOTED)(NO_DEMOTION, N),
    "eslint: a warning that failed it is gone": of("eslint --max-warnings 0 .", "eslint.config.js", DEMOTED)(
        NO_DEMOTION, W
    ),
    "ty: files with no rule are excluded": of("ty check", "ty.toml", SILENT)(ONLY_SOURCES),
    "ty: files with one rule are excluded": of("ty check", "ty.toml", f'{SILENT}rules.deprecated = "error"\n')(
        ONLY_SOURCES, W
    ),
    "ruff: a rule is ignored": ruff(
        ('["E501"]', '[\n  "E501",\n  "S602",\n]'), f"{W} | ruff ... select = S -> ignore = S602 ... @pyproject.toml:5"
    ),
    "ruff: an ignored rule widens": ruff(('"E501"', '"E5"'), f"{W} ... ignore = E5"),
    "ruff: a group is dropped": ruff((', "S"', ""), f"{W} ... select = S -> gone ... :2"),
    "ruff: a group narrows": ruff(('"F"', '"F601"'), f"{W} ... select = F -> gone"),
    "ruff: S does not cover SIM": ruff(('"S"]', '"SIM"]'), f"{W} ... select = S -> gone"),
    "ruff: ignored for a file": ruff(
        ('"tests/*"', '"src/shop/cart.py" = ["F"]\n"tests/*"'), f"{W} ... F for src/shop/cart.py"
    ),
    "ruff: a glob widens": ruff(('"tests/*"', '"*.py"'), f"{W} ... S101 for *.py"),
    "ruff: files are excluded": ruff(
        (TOP, f'[tool.ruff]\nextend-exclude = ["legacy.py"]\n{TOP}'), f"{W} ... 1 file (`src/shop/legacy.py`)"
    ),
    "ruff: excluded from the formatter": ruff(
        (TOP, f'[tool.ruff.format]\nexclude = ["src"]\n{TOP}'), f"{W} ... format.exclude = src"
    ),
    "ruff: git ignores a tracked file": ruff({".gitignore": "legacy.py\nbuild\n"}, f"{W} ... legacy.py"),
    "ruff: it is shadowed": ruff(
        {"ruff.toml": ""}, f"{W} ... select = E ... `ruff.toml` is now read in place of", f"{W} ... select = S"
    ),
    "ruff: it is shadowed below": ruff(
        {"src/ruff.toml": 'lint.select = ["E", "F"]\nlint.ignore = ["E501"]'}, f"{W} ... select = S -> gone"
    ),
    "ruff: it is deleted": ruff({PYPROJECT: None}, f"{W} ... are deleted", f"{W} ... select = S"),
    "ruff: it now fixes": ruff((TOP, f"[tool.ruff]\nfix = true\n{TOP}"), "weaker command ... repairs"),
    "ruff: a new group with an exception": ruff(
        ('"S"]\nignore = [', '"S", "B"]\nignore = ["B008", '), f"{N} ... switches on"
    ),
    "ruff: excluding what is not there": ruff(
        (TOP, f'[tool.ruff]\nexclude = ["build"]\n{TOP}'), f"{N} ... matches no file"
    ),
    "ruff: an exception for a new file": ruff(
        {PYPROJECT: RUFF + '"new.py" = ["F"]\n', "new.py": "import os\n"}, f"{N} ... matches no file"
    ),
    "ruff: longer lines": ruff((TOP, f"[tool.ruff]\nline-length = 120\n{TOP}"), f"{N} ... line-length = 120"),
    "ruff: reordered": ruff(('"E", "F", "S"', '\n  "S", # Security.\n  "F",\n  "E",\n')),
    "ruff: stricter": ruff(('"E", "F", "S"]\nignore = ["E501"]', '"ALL"]')),
    "ruff: ignoring what was never on": ruff(('["E501"]', '["E501", "D100"]')),
    "ruff: a glob is spelt otherwise": ruff(('"tests/*"', '"tests/**/*.py"')),
    "ruff: moved to its own file": ruff({PYPROJECT: "[project]\n", "ruff.toml": RUFF_TOML}),
    "ruff: moved into one that it extends": ruff(
        {PYPROJECT: '[tool.ruff]\nextend = "ci/base.toml"\n', "ci/base.toml": RUFF_TOML}
    ),
    "ruff: a folder that builds on it": ruff({"src/ruff.toml": 'extend = "../pyproject.toml"'}),
    "ruff: one in a folder with no Python": ruff({"web/ruff.toml": ""}),
    "ruff: a new package has its own": ruff({"new/ruff.toml": "", "new/a.py": "a = 1\n"}),
    "ruff: a rule moves to a flag": ruff(
        {PYPROJECT: (', "S"', ""), WORKFLOW: ("check .", "check --extend-select S .")}
    ),
    "ruff: a glob follows its files": ruff(
        {PYPROJECT: ('"tests/*"', '"t/*"')}
        | moved("tests/test_cart.py", "t/test_cart.py")
        | moved("tests/e2e/test_shop.py", "t/test_shop.py")
    ),
    "ruff: git ignores what is not there": ruff({".gitignore": "build\n"}),
    "mypy: not strict": mypy(
        ("strict = true", "strict = false"), f"{W} | mypy ... strict = true -> strict = false ... It loses"
    ),
    "mypy: a switch is gone": mypy((OVERRIDE, ""), f"{W} ... warn_unreachable = true -> gone"),
    "mypy: a part of strict is off": mypy(
        (OVERRIDE, f"{OVERRIDE}warn_return_any = false\n"), f"{W} ... warn_return_any = false ... :4"
    ),
    "mypy: codes are disabled": mypy((OVERRIDE, f'{OVERRIDE}disable_error_code = ["arg-type"]\n'), f"{W} ... arg-type"),
    "mypy: a module is ignored": mypy(
        (OVERRIDE, f'{OVERRIDE}[[tool.mypy.overrides]]\nmodule = "shop.legacy"\nignore_errors = true\n'),
        f"{W} ... for shop.legacy",
    ),
    "mypy: a file is excluded": mypy((OVERRIDE, f"{OVERRIDE}exclude = 'legacy\\.py$'\n"), f"{W} ... legacy.py"),
    "mypy: another's module": mypy(
        (OVERRIDE, f'{OVERRIDE}[[tool.mypy.overrides]]\nmodule = ["cart.*"]\nignore_missing_imports = true\n'),
        f"{N} ... matches no file",
    ),
    "mypy: moved to an INI file": mypy({PYPROJECT: "", "mypy.ini": "[mypy]\nstrict = True\nwarn_unreachable = True\n"}),
    "mypy: loosened on the way": mypy(
        {
            PYPROJECT: "",
            "mypy.ini": "[mypy]\nstrict = True\nwarn_unreachable = True\n[mypy-shop.*]\nignore_errors = True\n",
        },
        f"{W} ... for shop.*",
    ),
    "mypy: moved to a flag": mypy({PYPROJECT: ("strict = true\n", ""), WORKFLOW: ("mypy", "mypy --strict")}),
    "pyright: a lower mode": pyright(('"strict"', '"basic"'), f"{W} | pyright ... basic"),
    "pyright: a rule is a warning": pyright(
        ("{\n", '{\n  "reportCallIssue": "warning",\n'), f"{W} ... reportCallIssue ... :2"
    ),
    "pyright: a folder is dropped": pyright((', "tests"', ""), f"{W} ... 2 files"),
    "pyright: moved": pyright({"pyrightconfig.json": None, PYPROJECT: '[tool.pyright]\ntypeCheckingMode = "strict"\n'}),
    "ty: a rule is ignored": ty(("[rules]\n", '[rules]\nunresolved-import = "ignore"\n'), f"{W} | ty"),
    "ty: files are excluded": ty(("[rules]", '[src]\nexclude = ["tests"]\n[rules]'), f"{W} ... 2 files"),
    "pytest: a test is deselected": pytest_(
        ("-ra", "-ra --deselect tests/test_cart.py::test_slow"), f"{W} | pytest ... --deselect"
    ),
    "pytest: a folder is ignored": pytest_(("-ra", "--ignore=tests/e2e"), f"{W} ... test_shop.py"),
    "pytest: the paths narrow": pytest_(("addopts", 'testpaths = ["tests/e2e"]\naddopts'), f"{W} ... test_cart.py"),
    "pytest: other names are collected": pytest_(
        ("addopts", 'python_files = "check_*.py"\naddopts'), f"{W} ... 2 files"
    ),
    "pytest: warnings are no errors": pytest_(('["error"]', "[]"), f"{W} ... filterwarnings = error"),
    "pytest: it is shadowed": pytest_({"pytest.ini": ""}, f"{W} ... --strict-markers", f"{W} ... filterwarnings"),
    "pytest: a warning is allowed": pytest_(
        ('"error"', '"error", "ignore:old api:DeprecationWarning"'), f"{N} ... old api"
    ),
    "pytest: retries": pytest_(("-ra", "--reruns 3"), f"{N} ... --reruns 3"),
    "pytest: a mark of new tests only": pytest_(
        {PYPROJECT: ("-ra", "-m 'not stress'"), "tests/test_new.py": "pytestmark = mark.stress\n"},
        f"{N} ... names nothing",
    ),
    "pytest: a mark for old tests": pytest_(
        {
            PYPROJECT: ("-ra", "-m 'not stress'"),
            "tests/test_cart.py": ("def test_total", "@mark.stress\ndef test_total"),
        },
        f"{W} ... not stress",
        "weaker source ... test_total",
    ),
    "pytest: paths that hold every test": pytest_(
        ("addopts", 'testpaths = ["tests"]\npython_functions = "test_*"\naddopts')
    ),
    "pytest: its native table": pytest_(
        {PYPROJECT: '[tool.pytest]\nstrict = true\naddopts = ["-ra"]\nfilterwarnings = ["error"]\n'}
    ),
    "coverage: a lower threshold": coverage(("90", "80"), f"{W} | coverage ... fail_under = 90 -> fail_under = 80"),
    "coverage: no threshold": coverage(("fail_under = 90", "precision = 1"), f"{W} ... fail_under = 90 -> gone"),
    "coverage: files are omitted": coverage(("90\n", '90\nomit = ["*/legacy.py"]\n'), f"{W} ... legacy.py"),
    "coverage: a flag lowers it": coverage(
        {WORKFLOW: ("shop", "shop --cov-fail-under=50")}, "weaker command | coverage"
    ),
    "coverage: nothing is measured": coverage({WORKFLOW: (" --cov=shop", "")}, "weaker check | coverage"),
    "coverage: lines are excluded": coverage(("90\n", '90\nexclude_also = ["if DEBUG:"]\n'), f"{N} ... if DEBUG:"),
    "coverage: moved to a flag": coverage({PYPROJECT: "", WORKFLOW: ("shop", "shop --cov-fail-under 90")}),
    "coverage: moved to its file": coverage({PYPROJECT: "", ".coveragerc": "[report]\nfail_under = 95\n"}),
    "coverage: started by the settings": coverage(
        {PYPROJECT: ("90\n", '90\n[tool.pytest.ini_options]\naddopts = "--cov=shop"\n'), WORKFLOW: (" --cov=shop", "")}
    ),
    "flake8: a rule is ignored": flake8(("E203", "E203, F401"), f"{W} | flake8 ... F401"),
    "flake8: ignored for a file": flake8(
        ("E501\n", "E501\n  src/shop/cart.py:F401,F841\n"), f"{W} ... F401", f"{W} ... F841"
    ),
    "flake8: a value in quotes": flake8(("10", '"10"')),
    "flake8: more complexity": flake8(("10", "30"), f"{W} ... max-complexity = 30"),
    "flake8: moved": flake8(
        {
            "setup.cfg": None,
            ".flake8": (
                "[flake8]\nextend_ignore =\n    E203,  # Black.\nmax-complexity: 10\nper-file-ignores = tests/*:E501\n"
            ),
        }
    ),
    "pylint: a rule is disabled": pylint(
        ("docstring", "docstring,\n  unused-import"), f"{W} | pylint ... unused-import ... :6"
    ),
    "pylint: a lower score": pylint(("9.5", "7"), f"{W} ... fail-under = 7"),
    "pylint: moved": pylint(
        {
            ".pylintrc": None,
            PYPROJECT: "[tool.pylint.main]\nfail-under = 9.5\n"
            '[tool.pylint."messages control"]\ndisable = ["missing-docstring"]\n',
        }
    ),
    "tsc: not strict": tsc(('    "strict": true,\n', ""), f"{W} | tsc ... strict = true -> gone"),
    "tsc: a part of strict is off": tsc(
        ('"target"', '"strictNullChecks": false,\n"target"'), f"{W} ... strictNullChecks = false"
    ),
    "tsc: no file is left": tsc(
        ('"include": ["web"]', '"files": [], "references": [{"path": "web"}]'), f"{W} ... 3 files"
    ),
    "tsc: a folder is excluded": tsc(('"include"', '"exclude": ["web/legacy"], "include"'), f"{W} ... old.ts"),
    "tsc: what it extends is loosened": (
        ci("tsc --noEmit") | {"tsconfig.json": '{"extends": "./base"}', "base.json": TSCONFIG},
        {"base.json": ("true", "false")},
        [f"{W} ... @base.json:4"],
    ),
    "tsc: a package may be strict": tsc(
        ('"compilerOptions": {\n    "strict": true,', '"extends": "@tsconfig/strictest", "compilerOptions": {'),
        f"{N} ... can't read",
    ),
    "tsc: split into projects": tsc(
        {
            "tsconfig.json": '{"files": [], "references": [{"path": "web"}]}',
            "web/tsconfig.json": '{"compilerOptions": {"strict": true}}',
            WORKFLOW: ("--noEmit", "-b --noEmit"),
        }
    ),
    "tsc: moved into one that it extends": tsc(
        {"tsconfig.json": '{"extends": "./tsconfig.base.json"}', "tsconfig.base.json": TSCONFIG}
    ),
    "tsc: another target": tsc(("es2022", "es2024")),
    "eslint: a rule is demoted": eslint(('["error", "always"]', '"warn"'), f"{W} | eslint ... eqeqeq = warn ... :8"),
    "eslint: one of a constant is off": eslint(
        ('console": "error"', 'console": "off"'), f"{W} ... no-console = off ... :3"
    ),
    "eslint: one of a preset is off": eslint(("...shared,", "...shared, 'no-undef': 0,"), f"{W} ... no-undef = 0"),
    "eslint: off for some files": eslint(
        ("];", "  { files: ['**/*.test.ts'], rules: { eqeqeq: 'off' } },\n];"), f"{W} ... for **/*.test.ts"
    ),
    "eslint: files are ignored": eslint(('"dist"', '"dist", "web/legacy/**"'), f"{W} ... old.ts"),
    "eslint: ignored by a call": eslint(
        ('{ ignores: ["dist"] }', 'globalIgnores(["dist", "web/legacy/"])'), f"{W} ... old.ts", f"{N} ... program"
    ),
    "eslint: a higher limit": eslint(("10", "40"), f"{W} ... 40"),
    "eslint: a preset goes": eslint(("  js.configs.recommended,\n", ""), f"{N} ... js.configs.recommended ... program"),
    "eslint: reformatted": eslint(
        {"eslint.config.js": FLAT.replace('"', "'").replace(";", "").replace("{ rules", "// Ours.\n  {\n rules")}
    ),
    "eslint: renamed": eslint({"eslint.config.js": None, "eslint.config.mjs": FLAT}),
    "eslint: a preset is dropped": eslintrc((", airbnb", ""), f"{W} ... airbnb"),
    "eslint: its ignore file": eslintrc({".eslintignore": "web/legacy\n"}, f"{W} ... old.ts"),
    "eslint: off below": eslintrc({"web/.eslintrc.json": '{"rules": {"eqeqeq": "off"}}'}, f"{W} ... eqeqeq = off"),
    "eslint: one more below": eslintrc({"web/.eslintrc.json": '{"rules": {"no-var": "error"}}'}),
    "eslint: migrated": eslintrc(
        {".eslintrc.yml": None, "eslint.config.js": FLAT.replace('  { ignores: ["dist"] },\n', "")},
        f"{N} ... eslint:recommended",
        f"{N} ... airbnb",
    ),
    "biome: a rule is off": biome(('"error"', '{"level": "off"}'), f"{W} | biome"),
    "biome: the linter is off": biome(('"linter": {', '"linter": {"enabled": false, '), f"{W} ... enabled = false"),
    "biome: files are left out": biome(
        ('{\n"l', '{"files": {"includes": ["**", "!web/legacy"]},\n"l'), f"{W} ... old.ts"
    ),
    "biome: a rule leaves the nursery": biome(("nursery", "suspicious")),
    "prettier: files are ignored": prettier({".prettierignore": "*.md\n"}, f"{W} | prettier ... README.md"),
    "prettier: it is deleted": prettier({".prettierrc": None}, f"{W} ... .prettierrc -> gone"),
    "prettier: another style": prettier(("false", "true")),
    "prettier: moved": prettier({".prettierrc": None, "package.json": '{"prettier": {"semi": false}}'}),
    "jest: a lower threshold": jest(("90", "70"), f"{W} | jest ... 70"),
    "jest: tests are ignored": jest(
        ("  testE", "  testPathIgnorePatterns: ['<rootDir>/web/'],\n  testE"), f"{W} ... cart.test.ts"
    ),
    "jest: files are not measured": jest(
        ("  testE", "  collectCoverageFrom: ['web/**', '!**/legacy/**'],\n  testE"),
        f"{W} ... old.ts",
    ),
    "jest: nothing is measured": jest({WORKFLOW: (" --coverage", "")}, "weaker command ... Nothing is measured"),
    "jest: a computed threshold": jest(("90", "process.env.CI ? 0 : 90"), f"{N} ... can't read", f"{N} ... program"),
    "vitest: a lower threshold": vitest(("90", "9"), f"{W} | vitest ... :7"),
    "vitest: tests are excluded": vitest(
        ("test: {", "test: { exclude: [...configDefaults.exclude, '**/cart.test.?(c|m)[jt]s'],"),
        f"{W} ... cart.test.ts",
        f"{N} ... program",
    ),
    "vitest: split into projects": vitest(
        ("test: {", "test: { projects: [{test: {exclude: ['web/**']}}, {test: {include: ['web/**']}}],")
    ),
    "vitest: no project has a test": vitest(
        ("test: {", "test: { projects: [{test: {exclude: ['web/**']}}, {test: {include: ['e2e/**']}}],"),
        f"{W} ... cart.test.ts",
    ),
    "Cargo: a new group with an exception": cargo(
        ("dbg_macro", 'nursery = "warn"\nuse_self = "allow"\ndbg_macro'), f"{N} ... switches on"
    ),
    "vitest: retries": vitest(("test: {", "test: { retry: 2,"), f"{N} ... retry = 2"),
    "vitest: what is Vite's own": vitest(("['a']", "['web']")),
    "turbo: a task depends on less": turbo(('["^test"]', "[]"), f"{W} | turbo ... ^test"),
    "turbo: its inputs narrow": turbo(('"test": {', '"test": {"inputs": ["test/**"], '), f"{W} ... inputs"),
    "turbo: its old key": turbo(("tasks", "pipeline")),
    "turbo: a task that is no check": turbo(('["^build"]', "[]")),
    "golangci-lint: a linter is dropped": golangci(("    - gosec\n", ""), f"{W} | golangci-lint ... gosec"),
    "golangci-lint: a default one is disabled": golangci(
        ("  settings:", "  disable: [errcheck]\n  settings:"), f"{W} ... errcheck"
    ),
    "golangci-lint: no default ones": golangci(
        ("  enable:", "  default: none\n  enable:"), f"{W} ... default = none ... errcheck"
    ),
    "golangci-lint: off for some files": golangci(
        ("  settings:", EXCLUSION % ("_test\\.go", "gosec")), f"{W} ... gosec for _test"
    ),
    "golangci-lint: off for a text": golangci(
        ("  settings:", "  exclusions:\n    rules:\n      - {linters: [gosec], text: G104}\n  settings:"),
        f"{W} ... gosec: G104",
    ),
    "golangci-lint: a higher limit": golangci(("15", "50"), f"{W} ... 50"),
    "golangci-lint: a new one with an exception": golangci(
        ("  settings:", "    - dupl\n" + EXCLUSION % ("_test\\.go", "dupl")), f"{N} ... switches on"
    ),
    "golangci-lint: migrated": golangci_1({".golangci.yml": GOLANGCI_2}),
    "Cargo: a lint is allowed": cargo(('"warn"', '"allow"'), f"{W} | clippy"),
    "Cargo: a group is demoted": cargo(('"deny"', '"warn"'), f"{W} ... pedantic"),
    "Cargo: a crate leaves the workspace's": (
        ci("cargo clippy")
        | {
            "Cargo.toml": '[workspace.lints.rust]\nunsafe_code = "deny"\n',
            "core/Cargo.toml": "[lints]\nworkspace = true\n",
        },
        {"core/Cargo.toml": ""},
        [f"{W} ... workspace = true"],
    ),
    "Cargo: a lint is renamed": cargo(("dbg_macro", "dbg_macros"), f"{N} ... seems to be called"),
    "Cargo: one more lint": cargo(("dbg_macro", 'todo = "warn"\ndbg_macro')),
    "Cargo: a crate leaves the workspace": members(('"core", ', ""), f"{W} | cargo-test ... core/src/lib.rs"),
    "Cargo: the members become a glob": members(('"core", "cli"', '"*"')),
    "Cargo: the root is a member anyway": (
        ci("cargo test") | {"Cargo.toml": '[workspace]\nmembers = [".", "core"]\n', "src/lib.rs": ""},
        {"Cargo.toml": ('".", ', "")},
        [],
    ),
    "Cargo: a file moves into the root's package": members(moved("core/src/lib.rs", "src/lib.rs")),
    "Cargo: a member is excluded": members(("members", 'exclude = ["core"]\nmembers'), f"{W} ... core/src/lib.rs"),
    "Cargo: a flag excludes it": members({WORKFLOW: ("test", "test --exclude core")}, "weaker command ... lib.rs"),
    "Cargo: what was no member is excluded": (
        ci("cargo test") | {"Cargo.toml": '[workspace]\nmembers = ["core"]\n', "fuzz/src/main.rs": ""},
        {"Cargo.toml": ("members", 'exclude = ["fuzz"]\nmembers')},
        [],
    ),
    "Cargo: a lone package drops its workspace": (
        ci("cargo test") | {"Cargo.toml": '[package]\nname = "a"\n[workspace]\nresolver = "2"\n'},
        {"Cargo.toml": ("[workspace]\n", "")},
        [],
    ),
    "Cargo: a crate is no longer tested by default": by_default(('"core", ', ""), f"{W} ... core/src/lib.rs"),
    "Cargo: the whole workspace is tested even so": whole(('"core", ', "")),
    "Cargo: it no longer is": whole({WORKFLOW: (" --workspace", "")}, "weaker command ... --workspace -> gone"),
    "Cargo: it now is": by_default({WORKFLOW: ("test", "test --workspace")}),
    "Cargo: a dependency changes": members(('"1"', '"2"')),
    "Cargo: the first default members": members(("members", 'default-members = ["cli"]\nmembers'), f"{N} ... lib.rs"),
    "clippy's own file is edited": (
        ci("cargo clippy") | {"clippy.toml": "too-many-lines-threshold = 80\n"},
        {"clippy.toml": ("80", "800")},
        ["noted command | clippy ... does not read it"],
    ),
    "cargo-deny: demoted": deny(('"deny"', '"warn"'), f"{W} | cargo-deny"),
    "cargo-deny: a crate is allowed": deny(('"syn" }', '"syn" }, { name = "rand" }'), f"{N} ... rand"),
    "codespell: files are skipped": codespell(("*.lock", "*.lock,./docs"), f"{W} | codespell ... docs/conf.py"),
    "codespell: a word": codespell(("nd\n", "nd,teh\n"), f"{N} ... teh"),
    "typos: files are excluded": typos(("[default", '[files]\nextend-exclude = ["*.md"]\n[default'), f"{W} | typos"),
    "typos: a word": typos(('"nd"\n', '"nd"\nteh = "teh"\n'), f"{N} ... teh ... :3"),
    "Codecov: a lower target": codecov(("90%", "70%"), f"{W} | codecov"),
    "Codecov: only informational": codecov(("90%", "90%\n        informational: true"), f"{W} ... informational"),
    "Codecov: a status is off": codecov(("  status:\n", "  status:\n    patch: off\n"), f"{W} ... patch"),
    "Codecov: files are ignored": codecov(
        ("coverage:", "ignore: [src/shop/legacy.py]\ncoverage:"), f"{W} ... legacy.py"
    ),
    "Codecov: moved": codecov(
        {"codecov.yml": None, ".github/codecov.yml": "coverage: {status: {project: {default: {target: 90}}}}\n"}
    ),
    "pre-commit: a hook is dropped": hooks((f"      {DEBUG}", ""), "weaker check | debug-statements ... :11"),
    "pre-commit: a tool's hook is dropped": hooks(
        ("- id: ruff\n        args: [--fix]", "- id: check-json"), "weaker check | ruff"
    ),
    "pre-commit: only by hand": hooks((DEBUG, f"{DEBUG}        stages: [manual]\n"), "weaker check | debug-statements"),
    "pre-commit: a hook excludes files": hooks(
        (DEBUG, f"{DEBUG}        exclude: ^src/\n"), f"{W} | pre-commit ... exclude = ^src/ ... :12"
    ),
    "pre-commit: all hooks do": hooks(
        ("repos:", "exclude: |\n  (?x)^(\n    docs/.*\n  )$\nrepos:"), f"{W} ... docs/conf.py"
    ),
    "pre-commit: a hook's flag": hooks(
        ("--fix", "--fix, --ignore=F401"), "weaker command | ruff ... --ignore F401 ... :6"
    ),
    "pre-commit: a variable skips one": hooks(
        {WORKFLOW: ("run: pre", "run: SKIP=ruff pre")},
        "weaker check | ruff ... gone",
        "weaker command | pre-commit ... ruff",
    ),
    "pre-commit: only the staged files": hooks({WORKFLOW: (" --all-files", "")}, "weaker command ... --all-files"),
    "pre-commit: ruff takes a hook over": hooks(
        {HOOKS: ("      - id: pyupgrade\n", ""), "ruff.toml": 'lint.extend-select = ["UP"]'},
        "noted check | pyupgrade ... takes over",
    ),
    "pre-commit: a tool's hook does nothing": hooks(("args: [--fix]", "entry: 'true'"), "weaker check | ruff"),
    "pre-commit: another hook does nothing": hooks(
        (DEBUG, f"{DEBUG}        entry: 'true'\n"), "weaker command ... checks nothing"
    ),
    "pre-commit: a step runs the other stage": hooks(
        {
            HOOKS: ("--fix]", "--fix]\n        stages: [manual]"),
            WORKFLOW: ("run --all", "run --hook-stage manual --all"),
        }
    ),
    "pre-commit: updated": hooks({HOOKS: HOOK_LIST.replace("v1", "v2").replace("id: ruff", "id: ruff-check")}),
    "pre-commit: a merge key": hooks({HOOKS: HOOK_LIST.replace(DEBUG, "- <<: {id: debug-statements}\n")}),
    "pre-commit: as an action": hooks(
        {WORKFLOW: ("run: pre-commit run --all-files", "uses: pre-commit/action@v3.0.1")}
    ),
    "black: files are excluded": of("black --check .", PYPROJECT, "[tool.black]\n")(
        ("]\n", "]\nextend-exclude = '/docs/'\n"), f"{W} | black"
    ),
    "bandit: a rule is skipped": of("bandit -c pyproject.toml -r src", PYPROJECT, "[tool.bandit]\n")(
        ("]\n", ']\nskips = ["B602"]\n'), f"{W} | bandit"
    ),
    "yamllint: a rule is disabled": of("yamllint .", ".yamllint", "rules:\n  truthy: enable\n")(
        ("enable", "disable"), f"{W} | yamllint"
    ),
    "oxlint: a category is demoted": of("oxlint", ".oxlintrc.json", '{"categories": {"correctness": "error"}}')(
        ("error", "warn"), f"{W} | oxlint"
    ),
    "lychee: a link is skipped": of("lychee .", "lychee.toml", "exclude = []\n")(
        ("[]", '["a.invalid"]'), f"{N} | lychee"
    ),
    "c8: a lower threshold": of("c8 node --test", ".c8rc.json", '{"100": true}')(
        ('"100": true', '"check-coverage": true, "lines": 90'), f"{W} | c8 ... lines = 90", f"{W} ... gone"
    ),
    "coverage: a first choice of files": coverage(
        ("90\n", '90\ninclude = ["*/cart.py"]\n'), f"{N} ... may have checked"
    ),
    "eslint: a new rule with an exception": eslint(
        ("];", "  { rules: { curly: 2 } },\n  { files: ['**/*.test.ts'], rules: { curly: 0 } },\n];"),
        f"{N} ... switches on",
    ),
    "eslint: a plugin has the rule": eslint(
        ('eqeqeq: ["error", "always"]', 'eqeqeq: "off", "ts/eqeqeq": "error"'), f"{N} ... takes its place"
    ),
    "eslint: a file that it imports": (
        ci("eslint .") | IMPORTED,
        {"lint/rules.js": ("error", "off")},
        [f"{W} ... @lint/rules.js:1"],
    ),
    "eslint: a package that it imports": (
        ci("eslint .") | IMPORTED,
        {"config/base.js": ("error", "warn")},
        [f"{W} ... @config/base.js:1"],
    ),
    "eslint: moved into a file that it imports": eslint(
        {"lint.js": FLAT, "eslint.config.js": 'const base = require("./lint")\nmodule.exports = [...base]'},
        f"{N} ... program",
    ),
    "eslint: files that import each other": (
        ci("eslint .")
        | {
            "eslint.config.js": 'import a from "./a.js"; export default [a]',
            "a.js": 'import b from "./eslint.config.js"; export default [b, {rules: {a: 2}}]',
        },
        {"a.js": ("2", "0")},
        [W],
    ),
    "tsc: a package that it extends": (
        ci("tsc")
        | IMPORTED
        | {"tsconfig.json": '{"extends": "@shop/config/ts.json", "include": ["web"]}', "config/ts.json": TSCONFIG},
        {"config/ts.json": ("true", "false")},
        [f"{W} ... @config/ts.json:4"],
    ),
    "mypy: no file is read": mypy(
        {WORKFLOW: ("mypy", "mypy --config-file=/dev/null"), PYPROJECT: ("[tool", "\n[tool")},
        f"{W} ... no longer read",
        W,
    ),
    "pytest: every warning is allowed": pytest_(('"error"', '"error", "ignore"'), W),
    "pre-commit: a hook names its types": hooks((DEBUG, f"{DEBUG}        types: [python]\n"), N),
    "vitest: tests are not measured": vitest(("enabled: true,", "enabled: true, exclude: ['**/*.test.ts'],")),
    "vitest: all must be covered": vitest(("lines: 90", "100: true")),
    "vitest: it takes over with a lower threshold": jest(
        {"jest.config.js": None, "vite.config.ts": VITEST.replace("90", "10"), WORKFLOW: ("jest", "vitest")},
        f"{W} ... 90 ... 10",
        "noted check",
    ),
    "Playwright: tests are ignored": of("playwright test", "playwright.config.ts", "export default {}")(
        ("{}", "{testIgnore: 'cart.*'}"), f"{W} | playwright"
    ),
    "a runner that can't be followed": of("rake lint", PYPROJECT, RUFF)((', "S"', ""), f"{W} | ruff"),
    "a first configuration": of("pytest", PYPROJECT, "")({PYPROJECT: "[tool.mypy]\nignore_missing_imports = true\n"}),
    "one that nothing reads is deleted": of("pytest", ".flake8", "[flake8]\nmax-complexity = 5\n")(
        {".flake8": None}, f"{N} ... is seen to run"
    ),
    "one that only a nightly run reads": (
        ci("mypy", on="on: workflow_dispatch\n") | {"mypy.ini": "[mypy]\nstrict = True\n"},
        {"mypy.ini": ("True", "False")},
        [],
    ),
    "one among the fixtures": (
        ci("tsc") | {"fixtures/tsconfig.json": TSCONFIG, "fixtures/web/a.ts": ""},
        {"fixtures/tsconfig.json": ("true", "false")},
        [N],
    ),
}


@pytest.mark.parametrize(("before", "edits", "expected"), CASES.values(), ids=CASES)
def test_a_change_to_a_configuration(project, before, edits, expected):
    check(project, before, edits, *expected)
