// The paths through a function that meet no probe, as a graph with weighted nodes.
#ifndef NUDGE_CHECKER_GRAPH_H
#define NUDGE_CHECKER_GRAPH_H

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/BasicBlock.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

namespace checker {

struct Node {
  const llvm::BasicBlock *Block;
  uint64_t Weight;
  llvm::SmallVector<Node *, 2> Next;

  // Set by Graph::measure(): the heaviest paths that end with this node.
  uint64_t FromAnywhere = 0;
  std::optional<uint64_t> FromEntry;
};

// A node on every outer cycle of a strongly connected set, and how often it can run in a row.
struct Bound {
  Node *Header;
  uint64_t Trips;
};

class Graph {
public:
  using Nodes = std::vector<Node *>;
  // Returns no bound for a set that has none. The set then counts as one pass over its nodes.
  using FindBound = llvm::function_ref<std::optional<Bound>(const Nodes &)>;

  // The first node is the entry.
  Node *add(const llvm::BasicBlock *Block, uint64_t Weight);
  const std::deque<Node> &nodes() const { return All; }
  void measure(FindBound Find);

private:
  std::deque<Node> All;
};

} // namespace checker

#endif
