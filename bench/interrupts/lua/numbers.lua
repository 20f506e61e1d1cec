-- Arithmetic and calls, where the dispatch loop is nearly all of the work.

local function mandelbrot(side)
  local inside = 0
  for row = 0, side - 1 do
    for column = 0, side - 1 do
      local cr, ci = 2 * column / side - 1.5, 2 * row / side - 1
      local zr, zi, steps = 0.0, 0.0, 0
      while steps < 50 and zr * zr + zi * zi <= 4 do
        zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
        steps = steps + 1
      end
      inside = inside + steps // 50
    end
  end
  return inside
end

local function queens(size, row, columns, rising, falling)
  if row == size then
    return 1
  end
  local ways = 0
  for column = 0, size - 1 do
    local bit = 1 << column
    if (columns | rising | falling) & bit == 0 then
      ways = ways + queens(size, row + 1, columns | bit, (rising | bit) << 1, (falling | bit) >> 1)
    end
  end
  return ways
end

return mandelbrot(90) + queens(9, 0, 0, 0, 0)
