-- Ends a script that Gatherer calls. Each call takes its own keys and arguments.
local answers = {}
while taken < #ARGV do answers[#answers + 1] = answer() end
return answers
