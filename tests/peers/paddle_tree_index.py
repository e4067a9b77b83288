"""Loads a .pb tree with Paddle's TreeIndex, and prints what it holds as JSON. Runs in the environment of Paddle 2."""

import json
import sys

from paddle.distributed.fleet.dataset import TreeIndex

index = TreeIndex("tree", sys.argv[1])


def ids(codes):
    return [node.id() for node in index.get_nodes(codes)]


leaves = index.get_all_leafs()
found = {
    "sizes": [index.height(), index.branch(), index.total_node_nums(), index.emb_size()],
    "paths": [ids(index.get_travel_codes(leaf.id(), 1))[::-1] for leaf in leaves],
    "weights": [leaf.probability() for leaf in leaves],
}
if index.branch() == 2:  # it finds a layer's first code only in a binary tree
    found["layers"] = [ids(index.get_layer_codes(layer)) for layer in range(1, index.height())]
print(json.dumps(found))
