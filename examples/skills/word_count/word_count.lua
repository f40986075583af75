-- ---
-- name: word_count
-- description: Count the lines and words of a text file
-- tags: [text]
-- command_template: lua {filepath} {file}
-- args:
--   file:
--     type: string
--     description: The text to count
--     required: true
-- ---
local lines, words = 0, 0
for line in io.lines(arg[1]) do
  lines = lines + 1
  words = words + select(2, line:gsub("%S+", ""))
end
print(string.format("%d lines, %d words", lines, words))
