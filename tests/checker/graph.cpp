#include "graph.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/GraphTraits.h>
#include <llvm/ADT/SCCIterator.h>
#include <llvm/Support/MathExtras.h>

namespace {

// A node of a subgraph, with only the edges that stay inside it.
struct Vertex {
  checker::Node *N = nullptr;
  llvm::SmallVector<Vertex *, 2> Next;
  uint64_t FromAnywhere = 0;
  std::optional<uint64_t> FromEntry;
};

} // namespace

template <> struct llvm::GraphTraits<Vertex *> {
  using NodeRef = Vertex *;
  using ChildIteratorType = Vertex **;
  static NodeRef getEntryNode(Vertex *Root) { return Root; }
  static ChildIteratorType child_begin(NodeRef V) { return V->Next.begin(); }
  static ChildIteratorType child_end(NodeRef V) { return V->Next.end(); }
};

namespace checker {
namespace {

std::vector<Vertex> subgraph(const Graph::Nodes &Members, const Node *WithoutEdgesTo) {
  std::vector<Vertex> Vertices(Members.size());
  llvm::DenseMap<const Node *, Vertex *> VertexOf;
  for (auto [N, V] : llvm::zip(Members, Vertices)) {
    V.N = N;
    VertexOf[N] = &V;
  }
  for (Vertex &V : Vertices)
    for (const Node *Next : V.N->Next)
      if (Next != WithoutEdgesTo && VertexOf.contains(Next))
        V.Next.push_back(VertexOf[Next]);
  return Vertices;
}

uint64_t measurePaths(std::vector<Vertex> &Vertices, Graph::FindBound Find);

// The heaviest walk within a strongly connected set.
uint64_t weighCycle(const std::vector<Vertex *> &Component, Graph::FindBound Find) {
  Graph::Nodes Members;
  uint64_t Total = 0;
  for (const Vertex *V : Component) {
    Members.push_back(V->N);
    Total = llvm::SaturatingAdd(Total, V->N->Weight);
  }
  std::optional<Bound> Limit = Find(Members);
  if (!Limit)
    return Total;
  std::vector<Vertex> Body = subgraph(Members, Limit->Header);
  return llvm::SaturatingMultiply(Limit->Trips, measurePaths(Body, Find));
}

// Fills in the distances, visiting strongly connected sets in order, and returns the greatest.
uint64_t measurePaths(std::vector<Vertex> &Vertices, Graph::FindBound Find) {
  Vertex Root;
  for (Vertex &V : Vertices)
    Root.Next.push_back(&V);
  std::vector<std::pair<std::vector<Vertex *>, bool>> Components;
  for (auto At = llvm::scc_begin(&Root); (*At).front() != &Root; ++At)
    Components.emplace_back(*At, At.hasCycle());

  uint64_t Greatest = 0;
  for (const auto &[Component, Cyclic] : llvm::reverse(Components)) {
    uint64_t FromAnywhere = 0;
    std::optional<uint64_t> FromEntry;
    for (const Vertex *V : Component) {
      FromAnywhere = std::max(FromAnywhere, V->FromAnywhere);
      FromEntry = std::max(FromEntry, V->FromEntry);
    }
    uint64_t Weight = Cyclic ? weighCycle(Component, Find) : Component.front()->N->Weight;
    FromAnywhere = llvm::SaturatingAdd(FromAnywhere, Weight);
    if (FromEntry)
      FromEntry = llvm::SaturatingAdd(*FromEntry, Weight);
    Greatest = std::max(Greatest, FromAnywhere);

    auto Reach = [&](Vertex *V) {
      V->FromAnywhere = std::max(V->FromAnywhere, FromAnywhere);
      V->FromEntry = std::max(V->FromEntry, FromEntry);
    };
    for (Vertex *V : Component) {
      Reach(V);
      llvm::for_each(V->Next, Reach);
    }
  }
  return Greatest;
}

} // namespace

Node *Graph::add(const llvm::BasicBlock *Block, uint64_t Weight) {
  return &All.emplace_back(Node{Block, Weight, {}, 0, {}});
}

void Graph::measure(FindBound Find) {
  Nodes Members;
  for (Node &N : All)
    Members.push_back(&N);
  std::vector<Vertex> Vertices = subgraph(Members, nullptr);
  Vertices.front().FromEntry = 0;
  measurePaths(Vertices, Find);
  for (const Vertex &V : Vertices) {
    V.N->FromAnywhere = V.FromAnywhere;
    V.N->FromEntry = V.FromEntry;
  }
}

} // namespace checker

// TIDY: -isystem /usr/lib/llvm-22/include
