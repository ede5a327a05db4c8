# What the converters share.

# Plain text as roff, with `code` in bold.
function roff(text) {
	gsub(/\\/, "\\\\e", text)
	gsub(/-/, "\\-", text)
	while (sub(/`/, "\\fB", text))
		sub(/`/, "\\fR", text)
	return (text ~ /^[.']/ ? "\\&" : "") text
}

function trim(text) {
	gsub(/^[ \t]+|[ \t]+$/, "", text)
	return text
}

# Starts an indented paragraph under a bold term.
function entry(term) {
	print ".TP\n\\fB" roff(term) "\\fR"
}

# Tabs as spaces, with a stop every eight columns.
function expand(text, at) {
	while ((at = index(text, "\t")))
		text = substr(text, 1, at - 1) substr("        ", 1 + (at - 1) % 8) substr(text, at + 1)
	return text
}
