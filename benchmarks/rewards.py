"""What the rewards pay for replies that ignore the input.

Usage: python benchmarks/rewards.py CORPUS [SPLIT]
"""

import json
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Collection

import traceeval
from traceeval.graph import Edge
from traceeval.training import contrast_reward, contrast_rows, graph_reward


def replies(instance: traceeval.Instance, family: traceeval.Corpus) -> dict[str, Collection[Edge]]:
    library = instance.library_nodes
    driven = [edge for edge in instance.graph.edges if edge[0] not in library]
    counts = Counter(edge for member in family for edge in member.graph.edges if edge[0] in library)
    return {
        "The gold": instance.graph.edges,
        "The driver's edges only": driven,
        "Those, and every library edge of the family": [*driven, *counts],
        "Those, and the library edges that most of the family has": [
            *driven,
            *(edge for edge, count in counts.items() if 2 * count > len(family)),
        ],
        "`baseline:static`": instance.static_baseline.edges,
    }


def main(path: str, split: str = "train") -> None:
    corpus = traceeval.load(path)
    families, texts, gold = corpus.families, defaultdict(list), []
    for row in contrast_rows(corpus, split=split):
        instance = corpus[f"{row['language']}/{row['id']}"]
        gold.append(row["gold"])
        for name, edges in replies(instance, families[f"{instance.language}/{instance.family}"]).items():
            texts[name].append(json.dumps(traceeval.CallGraph(edges).to_dict()))
    print("| Reply | `contrast_reward` | `graph_reward` |\n| --- | --- | --- |")
    for name, completions in texts.items():
        means = (statistics.fmean(reward(completions, gold)) for reward in (contrast_reward, graph_reward))
        print(f"| {name} | {' | '.join(f'{mean:z.2f}' for mean in means)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
