"""Writes a seeded C program of loops in the shapes that the pass copies, splits or leaves alone.

csmith's loops are nearly all short and bounded. These run long, and start and end at the edges of
their counter's type. Each loop is simulated here, so that it ends and has no undefined behaviour.
"""

import operator
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass

FUNCTIONS = 24
# The most iterations in one nest.
TRIPS = 20_000
COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "!=": operator.ne,
}
PRELUDE = f"""\
#include <stdio.h>
typedef unsigned long u64;
#define OPAQUE(type, value) ({{ volatile type hidden = (value); hidden; }})
#define ARRAY(type, name) static type name[{8 * TRIPS}]
ARRAY(unsigned char, a8); ARRAY(unsigned short, a16); ARRAY(unsigned, a32); ARRAY(u64, a64);
static volatile u64 sink;
__attribute__((noinline)) static u64 small(u64 x) {{ return x * 3 + 1; }}
__attribute__((noinline)) u64 looping(u64 x) {{ while (x & 1) x >>= 1; return x; }}
"""
ARRAYS = ("a8", "a16", "a32", "a64")


@dataclass(frozen=True)
class Integer:
    """A C integer type."""

    name: str
    bits: int
    signed: bool

    @property
    def least(self) -> int:
        return -(1 << (self.bits - 1)) if self.signed else 0

    @property
    def greatest(self) -> int:
        return self.least + (1 << self.bits) - 1

    @property
    def may_wrap(self) -> bool:
        """Whether a sum may leave the range. Narrow sums are done in int, and converted back."""
        return not self.signed or self.name in ("signed char", "signed short")

    def wrap(self, value: int) -> int:
        return (value - self.least) % (1 << self.bits) + self.least

    def literal(self, value: int) -> str:
        return f"({self.name}){value % (1 << 128):#x}uwb"


INTEGERS = [
    Integer(f"{sign} {name}", bits, sign == "signed")
    for sign in ("signed", "unsigned")
    for name, bits in [
        ("char", 8),
        ("short", 16),
        ("_BitInt(19)", 19),
        *[("int", 32), ("long", 64)] * 3,
        ("__int128", 128),
    ]
]


@dataclass(frozen=True)
class Count:
    """The values of `for (i = start; i comparison bound; i += step)`."""

    type: Integer
    start: int
    comparison: str
    bound: int
    step: int

    def trips(self, most: int, test_first: bool) -> int | None:
        """Returns how often the body runs, or None if too often or the counter overflows."""
        value = self.start
        goes_on = COMPARISONS[self.comparison]
        for trip in range(most + 1):
            if (test_first or trip > 0) and not goes_on(value, self.bound):
                return trip
            exact = value + self.step
            value = self.type.wrap(exact)
            if value != exact and not self.type.may_wrap:
                return None
        return None


@dataclass(frozen=True)
class Body:
    """What a loop offers to the statements in it."""

    index: str
    middle: str  # A value that the index may take.
    trips: int
    label: str


class Writer:
    """Writes functions, whose statements work on the variables h, sum, real and last."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = 0

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def value(self, integer: Integer, value: int) -> str:
        """Returns the value, which the compiler may or may not be able to see."""
        literal = integer.literal(value)
        return literal if self.random.random() < 0.4 else f"OPAQUE({integer.name}, {literal})"

    def length(self, most: int) -> int:
        near_power = (1 << self.random.randrange(15)) + self.random.randint(-1, 1)
        choices = [self.random.randrange(4), near_power, self.random.randint(0, most), most]
        return min(self.random.choice(choices), most)

    def count(self, most: int, test_first: bool) -> tuple[Count, int]:
        pick = self.random.choice
        while True:
            integer = pick(INTEGERS)
            size = pick([1, 1, 1, 2, 3, 4, 7, 8, 1 << self.random.randrange(integer.bits - 1)])
            step = pick([size, -size])
            span = step * self.length(most)
            half = 1 << (integer.bits - 1)
            edge = pick([0, 0, half, integer.least, integer.greatest]) + pick([0, 0, -step, step])
            start = pick([edge, edge - span, edge - span // 2])
            bound = start + span + pick([0, 0, -1, 1])
            usual = ["<", "<=", "!="] if step > 0 else [">", ">=", "!="]
            comparison = pick([*usual * 4, *COMPARISONS])
            count = Count(integer, integer.wrap(start), comparison, integer.wrap(bound), step)
            trips = count.trips(most, test_first)
            if trips is not None:
                return count, trips

    def counted_loop(self, most: int) -> str:
        form = self.random.choice(["for", "for", "for", "do", "goto", "irreducible"])
        count, trips = self.count(most, test_first=form == "for")
        i, label, integer = self.name("i"), self.name("label"), count.type
        middle = integer.wrap(count.start + count.step * self.random.randint(0, trips))
        body = self.body(Body(f"(u64){i}", f"(u64){i}_middle", trips, label), most)
        test = f"{i} {count.comparison} {i}_bound"
        advance = f"{i} {'+=' if count.step > 0 else '-='} {i}_step"
        again = f"{advance}; if ({test}) goto {label}_top;"
        loop = {
            "for": f"for (; {test}; {advance}) {{ {body} }}",
            "do": f"do {{ {body} {advance}; }} while ({test});",
            "goto": f"{label}_top: {{ {body} }} {again}",
            "irreducible": f"if (h & 1) goto {label}_side; {label}_top: h += 5;"
            f" {label}_side: {{ {body} }} {again}",
        }[form]
        step = self.random.choice([integer.literal(abs(count.step))] * 3 + [None])
        return self.scope(
            f"{integer.name} {i} = {self.value(integer, count.start)},"
            f" {i}_middle = {self.value(integer, middle)},"
            f" {i}_bound = {self.value(integer, count.bound)},"
            f" {i}_step = {step or self.value(integer, abs(count.step))};",
            loop,
            label,
            f"(u64){i}",
        )

    def array_loop(self, most: int) -> str:
        """Returns a loop over an array, by pointer or by index, such as the vectorizer takes."""
        p, label, array = self.name("p"), self.name("label"), self.random.choice(ARRAYS)
        trips, stride = self.length(most), self.random.choice([1, 1, 1, 2, 3, 8])
        end = f"{p}_end"
        header, element = self.random.choice(
            [
                (f"for ({p} = {array}; {p} != {end}; {p} += {stride})", f"*{p}"),
                (f"for ({p} = {array}; {p} < {end}; {p} += {stride})", f"*{p}"),
                (f"for ({p} = {end}; {p} > {array}; {p} -= {stride})", f"{p}[-1]"),
                (f"for (unsigned n = ({end} - {p}) / {stride}; n--; {p}++)", f"*{p}"),
                (f"for (int n = 0; n < {end} - {p}; n += {stride})", f"{p}[n]"),
            ]
        )
        middle = str(self.random.randrange(256))
        body = self.body(Body(f"(u64){element}", middle, trips, label), most)
        change = self.random.choice(["", f"{element} += 3;", f"{element} ^= sum;"])
        length = self.value(Integer("long", 64, signed=True), trips * stride)
        return self.scope(
            f"__typeof__(&*{array}) {p} = {array}, {end} = {p} + {length};",
            f"{header} {{ {change} {body} }}",
            label,
            f"({p} - {array})",
        )

    def uncounted_loop(self, most: int) -> str:
        x, label = self.name("x"), self.name("label")
        trips = self.length(most)
        # This generator has a full period, so the last value is not reached sooner.
        last = 1
        for _ in range(trips):
            last = (last * 1664525 + 1013904223) % (1 << 32)
        body = self.body(Body(f"(u64){x}", "1015568748", trips, label), most)
        loop = f"for (; {x} != {last}u; {x} = {x} * 1664525 + 1013904223) {{ {body} }}"
        return self.scope(f"unsigned {x} = 1;", loop, label, x)

    def scope(self, declarations: str, loop: str, label: str, result: str) -> str:
        pragma = self.random.choice(["", "", "nounroll", "clang loop vectorize(disable)"])
        if pragma and loop.startswith(("for", "do")):
            loop = f'_Pragma("{pragma}") {loop}'
        use = self.random.choice(["", f"h = h * 7 + {result};"])
        return f"{{ {declarations}\n{loop}\n{label}_out: {use}; }}\n"

    def loop(self, most: int) -> str:
        kinds = [self.counted_loop] * 5 + [self.array_loop] * 3 + [self.uncounted_loop]
        return self.random.choice(kinds)(most)

    def body(self, body: Body, most: int) -> str:
        statements = self.random.choice([1, 1, 2, 2, 3, 5])
        inner = most // max(body.trips, 1) // statements
        text = " ".join(self.statement(body, inner) for _ in range(statements))
        return f"{text} {body.label}_next:;"

    def statement(self, body: Body, most: int) -> str:
        if most >= 2 and self.random.random() < 0.35:
            return self.loop(most)
        i, label = body.index, body.label
        leave = self.random.choice([f"goto {label}_out", "goto end", f"return h + sum + {i}"])
        return self.random.choice(
            [
                *[f"sum += {i} ^ 5;", f"h = h * 31 + {i};"] * 3,
                f"sum += a32[{i} & 1023];",
                f"a8[{i} & 255] += {i};",
                f"last = {i};",
                f"sink = {i};",
                f"real = real * 0.5 + ({i} & 255);",
                f"if ({i} == {body.middle}) {leave};",
                f"if (((h += {i} * 2654435761u) >> 7) % 3001 == 1) {leave};",
                f"if ({i} % 3 == 0) goto {label}_next;",
                f"if ({i} & 4) sum += sink; else h ^= sum;",
                f"switch ({i} % 7) {{ case 0: h++; case 1: sum ^= h; break;"
                f" case 2: case 3: goto {label}_next; case 5: if (h % 997 == 1) {leave}; }}",
                f"h += small({i});",
                f"h += looping({i});",
            ]
        )

    def function(self, name: str) -> str:
        loops = "".join(self.loop(TRIPS) for _ in range(self.random.randint(1, 2)))
        return (
            f"__attribute__((noinline)) u64 {name}(u64 h) {{\n"
            f"u64 sum = 0, last = 0; double real = 0;\n{loops}"
            "end: return h * 11 + sum * 5 + last + (u64)real;\n}\n"
        )


def program(seed: int) -> str:
    """Returns a program that prints a line for each function, and one for its arrays."""
    writer = Writer(seed)
    names = [f"f{number}" for number in range(FUNCTIONS)]
    each = f"for (u64 i = 0; i < {8 * TRIPS}; i += i < 2048 ? 1 : 61)"
    return "".join(
        [
            PRELUDE,
            *map(writer.function, names),
            f"int main(void) {{\nu64 h = {seed};\n",
            f"{each} {' = '.join(f'{array}[i]' for array in ARRAYS)} = i * i / 7;\n",
            *(f'printf("{name} %lu\\n", h = {name}(h));\n' for name in names),
            f"{each} h = h * 31 + {' + '.join(f'{array}[i]' for array in ARRAYS)};\n",
            'printf("arrays %lu\\n", h);\n}\n',
        ]
    )


if __name__ == "__main__":
    print(program(int(sys.argv[1])), end="")
