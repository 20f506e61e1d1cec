"""The ways of building and running the Go programs."""

from dataclasses import dataclass
from pathlib import Path

from bench.process import output

_SOURCES = Path(__file__).resolve().with_name("programs")


@dataclass(frozen=True)
class Variant:
    name: str
    settings: tuple[str, ...] = ()


STOCK = Variant("stock")
NUDGE = Variant("nudge")
COMPILER_ONLY = Variant("compiler-only", ("GODEBUG=asyncpreemptoff=1",))
QUANTA = tuple(Variant(f"quantum-{us}us", (f"NUDGE_QUANTUM={us}us",)) for us in (50, 100, 400))
VARIANTS = {it.name: it for it in (STOCK, NUDGE, COMPILER_ONLY, *QUANTA)}


class Programs:
    """Builds every program with go and with nudge go."""

    def __init__(self, nudge: Path, work: Path) -> None:
        self.folder = work / "go"
        self.version = output("go", "env", "GOVERSION", cwd=_SOURCES).strip()
        for name, go in ((NUDGE.name, [str(nudge / "bin/nudge"), "go"]), (STOCK.name, ["go"])):
            result = f"{self.folder / name}/"
            output(*go, "build", "-buildvcs=false", "-o", result, "./...", cwd=_SOURCES)

    def command(self, variant: Variant, program: str, *words: object) -> list[str]:
        build = STOCK if variant == STOCK else NUDGE
        launch = ["env", "-u", "NUDGE_QUANTUM", *variant.settings]
        return [*launch, str(self.folder / build.name / program), *map(str, words)]
