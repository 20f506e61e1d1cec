-- Arrays: a sieve, a sort and a table of edit distances.

local text = ...

local function count_primes(limit)
  local composite, count = {}, 0
  for n = 1, limit do
    composite[n] = false
  end
  for n = 2, limit do
    if not composite[n] then
      count = count + 1
      for multiple = n * n, limit, n do
        composite[multiple] = true
      end
    end
  end
  return count
end

local function median_score(count)
  local players = {}
  math.randomseed(1)
  for id = 1, count do
    players[id] = { id = id, score = math.random(100000) }
  end
  table.sort(players, function(a, b)
    return a.score < b.score
  end)
  return players[count // 2].score
end

local function edit_distance(a, b)
  local previous = {}
  for j = 0, #b do
    previous[j] = j
  end
  for i = 1, #a do
    local current = { [0] = i }
    for j = 1, #b do
      local change = a:byte(i) == b:byte(j) and 0 or 1
      current[j] = math.min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + change)
    end
    previous = current
  end
  return previous[#b]
end

return count_primes(80000) + median_score(4000) + edit_distance(text:sub(1, 150), text:sub(151, 300))
