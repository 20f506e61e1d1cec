// Virtual calls to small methods: a tree of expressions, evaluated at many points.
#include "workload.h"

#include <functional>
#include <memory>
#include <utility>

namespace {

class Expression {
public:
  virtual ~Expression() = default;
  [[nodiscard]] virtual double evaluate(double x) const = 0;
};

using Tree = std::unique_ptr<Expression>;

class Constant : public Expression {
public:
  explicit Constant(double value) : value(value) {}
  [[nodiscard]] double evaluate(double /*x*/) const override { return value; }

private:
  double value;
};

class Variable : public Expression {
public:
  [[nodiscard]] double evaluate(double x) const override { return x; }
};

template <typename Operation> class Binary : public Expression {
public:
  Binary(Tree left, Tree right) : left(std::move(left)), right(std::move(right)) {}
  [[nodiscard]] double evaluate(double x) const override {
    return Operation()(left->evaluate(x), right->evaluate(x));
  }

private:
  Tree left, right;
};

Tree grow(uint32_t leaves) {
  if (leaves == 1) {
    if (random_below(2) == 0)
      return std::make_unique<Variable>();
    return std::make_unique<Constant>(random_below(100) / 64.0);
  }
  const uint32_t split = 1 + random_below(leaves - 1);
  Tree left = grow(split);
  Tree right = grow(leaves - split);
  switch (random_below(3)) {
  case 0:
    return std::make_unique<Binary<std::plus<>>>(std::move(left), std::move(right));
  case 1:
    return std::make_unique<Binary<std::minus<>>>(std::move(left), std::move(right));
  default:
    return std::make_unique<Binary<std::multiplies<>>>(std::move(left), std::move(right));
  }
}

constexpr int points = 160000;
Tree formula;
double integral;

} // namespace

void workload_setup() {
  formula = grow(60);
}

void workload_run() {
  integral = 0;
  for (int i = 0; i < points; i++)
    integral += formula->evaluate((i + 0.5) / points) / points;
}

uint64_t workload_checksum() {
  return hash_bytes(&integral, sizeof integral);
}
