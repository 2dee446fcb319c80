"""What a shop could build on implicit instead. Run as a script, it writes every customer's list as CSV."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits


def fit(orders: Path, folder: Path) -> None:
    import pandas as pd

    lines = pd.read_csv(orders)
    (customer, emails), (product, ids) = pd.factorize(lines["email"]), pd.factorize(lines["product_id"])
    bought = sparse.csr_matrix((np.ones(len(lines), np.float32), (customer, product)))
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(iterations=2, random_state=0)  # more would not change how fast it recommends
        model.fit(bought, show_progress=False)
    model.save(folder / "model.npz")
    sparse.save_npz(folder / "bought.npz", bought, compressed=False)
    names = lines.drop_duplicates("product_id")["product_name"]
    (folder / "names.json").write_text(json.dumps([emails.tolist(), ids.tolist(), names.tolist()]))


class Peer:
    def __init__(self, folder: Path) -> None:
        with threadpool_limits(1, "blas"):  # or it warns
            self.model = AlternatingLeastSquares.load(folder / "model.npz")
        self.bought = sparse.csr_matrix(sparse.load_npz(folder / "bought.npz"))
        self.emails, self.ids, self.names = json.loads((folder / "names.json").read_text())

    def everyone(self) -> NDArray[np.int32]:
        return np.asarray(self.model.recommend(np.arange(len(self.emails)), self.bought)[0])

    def write(self, out: Path) -> None:
        with out.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(
                [email, *(cell for product in products for cell in (self.ids[product], self.names[product]))]
                for email, products in zip(self.emails, self.everyone().tolist(), strict=True)
            )


if __name__ == "__main__":
    Peer(Path(sys.argv[1])).write(Path(sys.argv[2]))
