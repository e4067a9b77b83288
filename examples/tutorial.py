"""Trains a tree-based recommender on the events of `treeslice import`, and measures it on held-out users."""

import argparse

import numpy as np
import torch
import treeslice as ts
from torch import Tensor, nn

DIM, BRANCH, HISTORY, NEGATIVES, TOP = 32, 12, 50, 32, 50
DECAYS = [0.5, 0.8, 0.95, 1.0]


def set_up(description: str | None, epochs: int = 3) -> tuple[argparse.Namespace, ts.Events, ts.HeldOut]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("events")
    parser.add_argument("--epochs", type=int, default=epochs)
    parser.add_argument("--seed", type=int, default=0, help="of the training; the held-out users stay the same")
    parser.add_argument("--validate", action="store_true", help="measure on 100 other users, to choose settings")
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)
    train, test = ts.Events.load(options.events).split(users=100)
    if options.validate:
        train, test = train.split(users=100)
    return options, train, test


def build_tree(train: ts.Events) -> ts.Tree:
    """Clusters the items by an SVD of which users had them. Its dense matrix suits small data only."""
    item_ids, lengths = np.asarray(train.item_ids), np.diff(train.offsets)
    matrix = np.zeros((len(item_ids), len(lengths)), np.float32)
    users = np.repeat(np.arange(len(lengths)), lengths)
    matrix[np.searchsorted(item_ids, train.values), users] = (1 + lengths[users]) ** -0.5
    vectors = matrix @ np.linalg.eigh(matrix.T @ matrix)[1][:, -DIM:]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    return ts.Tree.kmeans(vectors, train, branch=BRANCH)


class NodeModel(nn.Module):
    """An embedding and a bias for each node, which start as its items' mean vector and the log of their count."""

    def __init__(self, tree: ts.Tree) -> None:
        super().__init__()
        self.nodes = nn.Embedding.from_pretrained(0.3 * torch.tensor(tree.embeddings), freeze=False)
        self.bias = nn.Embedding.from_pretrained(torch.tensor(tree.weights).float().log1p()[:, None], freeze=False)


class Model(NodeModel):
    """A node's score is its bias plus its inner product with a query, which pools the history at several decays."""

    def __init__(self, tree: ts.Tree) -> None:
        super().__init__(tree)
        self.recency = torch.tensor(DECAYS)[:, None] ** torch.arange(HISTORY).flip(0)
        self.mix = nn.Linear(len(DECAYS) * DIM, DIM)
        self.mix.weight.data = torch.eye(DIM).repeat(1, len(DECAYS))

    def query(self, history: Tensor) -> Tensor:
        """Its last element is 1, which takes a node's bias into the inner product."""
        weights = nn.functional.normalize(self.recency * (history[:, None] > 0), dim=2)
        return nn.functional.pad(self.mix((weights @ self.nodes(history)).flatten(1)), (0, 1), value=1)

    def table(self) -> Tensor:
        return torch.cat([self.nodes.weight, self.bias.weight], 1)

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        nodes = self.table().index_select(0, batch["nodes"].flatten()).unflatten(0, batch["nodes"].shape)
        return (nodes @ self.query(batch["history"])[:, :, None]).squeeze(2)


def fit(model: NodeModel, batches: ts.Batches, epochs: range) -> None:
    """The loss is a softmax in each layer, whose first column is the target's node."""
    widths = np.unique(batches.column_layer, return_counts=True)[1].tolist()
    decayed = [values for name, values in model.named_parameters() if "bias" not in name]
    biases = [values for name, values in model.named_parameters() if "bias" in name]
    groups = [{"params": decayed, "weight_decay": 0.1}, {"params": biases, "weight_decay": 0}]
    optimizer = torch.optim.AdamW(groups, lr=0.005, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(epochs) * len(batches))
    for epoch in epochs:
        batches.set_epoch(epoch)
        total = 0.0
        for batch in batches:
            scores = model({name: torch.from_numpy(array) for name, array in batch.items()})
            loss = torch.stack([-layer.log_softmax(1)[:, 0].mean() for layer in scores.split(widths, 1)]).sum()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / len(batches):.3f}")


@torch.no_grad()
def recommend(model: Model, tree: ts.Tree, test: ts.HeldOut) -> np.ndarray:
    queries = model.query(torch.from_numpy(tree.leaves(test.history).padded(HISTORY)))
    items, _ = tree.with_embeddings(model.table().numpy()).search(queries.numpy(), top=TOP, exclude=test.seen)
    return items


def report(name: str, items: np.ndarray, test: ts.HeldOut) -> None:
    print(f"{name}:", ", ".join(f"{measure} {mean:.4f}" for measure, mean in ts.metrics(items, test.truth).items()))


if __name__ == "__main__":
    options, train, test = set_up(__doc__)
    tree = build_tree(train)
    model = Model(tree)
    fit(model, ts.Batches(train, tree, HISTORY, NEGATIVES, batch_size=256, seed=options.seed), range(options.epochs))
    report("tree model", recommend(model, tree, test), test)
