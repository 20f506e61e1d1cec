-- Pattern matching, substitution and formatting.

local text = ...

local counts, words = {}, {}
for word in text:lower():gmatch("%a+") do
  if not counts[word] then
    words[#words + 1] = word
  end
  counts[word] = (counts[word] or 0) + 1
end

local report = {}
for index, word in ipairs(words) do
  report[index] = ("%-16s %5d"):format(word:reverse(), counts[word])
end

local served = 0
for status, bytes in text:gmatch('" (%d+) (%d+)\n') do
  served = served + (status == "200" and tonumber(bytes) or 0)
end

local titled = text:gsub("(%l)(%l*)", function(first, rest)
  return first:upper() .. rest
end)
return #table.concat(report, "\n") + served + #titled
