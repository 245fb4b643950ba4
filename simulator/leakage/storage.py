"""The state of a campaign, as a file from which it resumes: a NumPy `.npz` archive."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pairc.isa import Diagnostic, Location, PaircError, write_files

from .chunks import Sums

# Raise it whenever the layout, the leakage model or the drawing of inputs changes.
FORMAT = 1


@dataclass
class Progress:
    """The sizes of the chunks that are done, which are the first ones; and their sums, by half and by set."""

    identity: str
    sizes: list[int]
    sums: Sums

    def with_chunk(self, size: int, sums: Sums) -> "Progress":
        merged = self.sums.copy()
        merged[len(self.sizes) % 2] += sums
        return Progress(self.identity, [*self.sizes, size], merged)

    def save(self, path: Path) -> None:
        buffer = io.BytesIO()
        sizes = np.array(self.sizes, np.int64)
        np.savez(buffer, pairc_leak_format=FORMAT, identity=self.identity, sizes=sizes, sums=self.sums)
        write_files({path: buffer.getvalue()})

    def resume(self, path: Path, plan: list[int]) -> None:
        def refusal(message: str, hint: str = "name another file, or delete this one to start again") -> PaircError:
            return PaircError(Diagnostic(message, Location(str(path)), hint=hint))

        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                if (found := int(stored["pairc_leak_format"])) != FORMAT:
                    raise refusal(f"this campaign is stored in format {found}, and this pairc reads format {FORMAT}")
                if str(stored["identity"]) != self.identity:
                    raise refusal("this is the state of a campaign with another program, other inputs or other options")
                self.sizes = [int(size) for size in stored["sizes"]]
                self.sums = stored["sums"].astype(np.int64, copy=False).reshape(self.sums.shape)
        except OSError as error:
            raise refusal(f"cannot read the file: {error.strerror}") from None
        except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError, NotImplementedError):
            raise refusal("this is not the state of a campaign, or it is damaged") from None
        if self.sizes != plan[: len(self.sizes)]:
            message = f"the {2 * sum(self.sizes):,} traces in this campaign are not the first of {2 * sum(plan):,}"
            raise refusal(message, "ask for as many as before; a campaign of whole thousands can also be extended")
