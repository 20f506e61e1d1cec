"""Writes the IR of one huge function with many loops, to measure the pass's compile time on.

At scale 1 it has 15,000 instructions. SQLite's largest function, sqlite3VdbeExec, has about 7,500
machine instructions in Debian's build. To time the pass:
  huge.py dispatch 10 | opt -load-pass-plugin=plugin.so -passes=nudge -time-passes -disable-output
"""

import argparse

INSTRUCTIONS = 15_000

# A piece runs from the label inN to a branch to NEXT. N stands for its number.
PIECE = """\
inN:
  %slotN = getelementptr i64, ptr %data, i64 N
  %endN = load i64, ptr %slotN
  %anyN = icmp sgt i64 %endN, 0
  br i1 %anyN, label %countedN, label %outerN
countedN:
  %iN = phi i64 [ 0, %inN ], [ %i.nextN, %countedN ]
  %sumN = phi i64 [ N, %inN ], [ %sum.nextN, %countedN ]
  %atN = getelementptr i64, ptr %data, i64 %iN
  %itemN = load i64, ptr %atN
  %sum.nextN = xor i64 %sumN, %itemN
  %i.nextN = add nuw nsw i64 %iN, 1
  %moreN = icmp slt i64 %i.nextN, %endN
  br i1 %moreN, label %countedN, label %outerN
outerN:
  %keyN = phi i64 [ 0, %inN ], [ %sum.nextN, %countedN ], [ %resultN, %foundN ]
  br label %searchN
searchN:
  %nodeN = phi ptr [ %data, %outerN ], [ %linkN, %stepN ]
  %valueN = load i64, ptr %nodeN
  %hitN = icmp eq i64 %valueN, %keyN
  br i1 %hitN, label %foundN, label %stepN
stepN:
  %fieldN = getelementptr i8, ptr %nodeN, i64 8
  %linkN = load ptr, ptr %fieldN
  %lastN = icmp eq ptr %linkN, null
  br i1 %lastN, label %outN, label %searchN
foundN:
  %resultN = CALL
  %againN = icmp slt i64 %resultN, 0
  br i1 %againN, label %outerN, label %outN
outN:
  %liveN = phi i64 [ %valueN, %stepN ], [ %resultN, %foundN ]
  store i64 %liveN, ptr %slotN
  br label %NEXT
"""


def piece(number: int, after: str) -> str:
    call = "call i64 @outside(i64 %valueN)" if number % 2 else "sub i64 %valueN, %endN"
    return PIECE.replace("CALL", call).replace("NEXT", after).replace("N", str(number))


def function(shape: str, scale: float) -> str:
    """Returns pieces that follow each other, or that an interpreter's loop chooses among."""
    count = max(1, round(scale * INSTRUCTIONS / PIECE.count("\n  ")))
    if shape == "sequence":
        head = "  br label %in0\n"
        pieces = [piece(number, f"in{number + 1}") for number in range(count)]
    else:
        cases = " ".join(f"i64 {number}, label %in{number}" for number in range(count))
        head = (
            "  br label %fetch\nfetch:\n  %op = load volatile i64, ptr %data\n"
            f"  switch i64 %op, label %in{count} [ {cases} ]\n"
        )
        pieces = [piece(number, "fetch") for number in range(count)]
    return (
        'target triple = "x86_64-unknown-linux-gnu"\ndeclare i64 @outside(i64)\n'
        f"define void @huge(ptr %data) {{\n{head}{''.join(pieces)}in{count}:\n  ret void\n}}\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shape", choices=["dispatch", "sequence"])
    parser.add_argument("scale", type=float)
    options = parser.parse_args()
    print(function(options.shape, options.scale), end="")


if __name__ == "__main__":
    main()
