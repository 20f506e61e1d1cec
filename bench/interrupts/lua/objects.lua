-- Methods, metamethods, closures and coroutines, with garbage to collect.

local Vector = {}
Vector.__index = Vector

local function vector(x, y)
  return setmetatable({ x = x, y = y }, Vector)
end

function Vector.__add(a, b)
  return vector(a.x + b.x, a.y + b.y)
end

function Vector:scaled(factor)
  return vector(self.x * factor, self.y * factor)
end

function Vector:length()
  return math.sqrt(self.x ^ 2 + self.y ^ 2)
end

local function orbit(steps)
  return coroutine.wrap(function()
    local position, velocity = vector(1, 0), vector(0, 1.1)
    for _ = 1, steps do
      velocity = velocity + position:scaled(-0.01 / position:length() ^ 3)
      position = position + velocity:scaled(0.01)
      coroutine.yield(position)
    end
  end)
end

local total = 0
for position in orbit(8000) do
  total = total + position:length()
end
return total
