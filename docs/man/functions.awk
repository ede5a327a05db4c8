# A public header: its "---- Sections ----" with their text, and each run of functions with the
# comment above it. Types are left to the header.

function flush() {
	if (functions)
		printf "%s", comment
	functions = 0
	comment = ""
}

# Lines of a comment that begin with a tab are kept as they are.
function add_comment(line, verbatim) {
	verbatim = line ~ /^\t/
	if (verbatim != in_verbatim)
		comment = comment (verbatim ? ".EX\n" : ".EE\n")
	in_verbatim = verbatim
	if (verbatim)
		comment = comment roff(expand(substr(line, 2))) "\n"
	else if (trim(line) != "")
		comment = comment roff(trim(line)) "\n"
	else if (comment != "" && in_comment)
		comment = comment ".sp\n"
}

/^\/\*/ {
	flush()
	in_comment = 1
}

in_comment {
	line = $0
	in_comment = !sub(/ *\*\/$/, "", line)
	sub(/^(\/\*| \*)/, "", line)
	if (gsub(/ ?---- ?/, "", line)) {
		print ".SS " roff(line)
		in_section = 1
	} else {
		add_comment(line)
	}
	if (in_section && !in_comment) {
		printf "%s", comment
		comment = ""
		in_section = 0
	}
	next
}

prototype != "" || /^[a-z].*fftd_[a-z0-9_]+\(/ {
	prototype = prototype " " trim($0)
	if (!/;$/)
		next
	sub(/fftd_[a-z0-9_]+\(/, "\\fB&", prototype)
	sub(/\(/, "\\fR(", prototype)
	print functions++ ? ".TQ" : ".TP"
	print trim(prototype)
	prototype = ""
	next
}

{
	flush()
}
