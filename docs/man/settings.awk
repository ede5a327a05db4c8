# The commented fftd.conf: each run of "#key = default" lines, with the comment above it.

function flush() {
	if (keys)
		printf "%s", comment
	keys = 0
	comment = ""
}

/^\[/ {
	flush()
	print ".SS " $0
	in_section = 1
	next
}

# The file's opening remarks. A line that begins with a capital starts a new one.
!in_section {
	if (/^#$/)
		print ".PP"
	else if (/^# [A-Z]/)
		print ".br"
	if (sub(/^# /, ""))
		print roff($0)
	next
}

/^#[a-z_]+ *=/ {
	print keys++ ? ".TQ" : ".TP"
	print "\\fB" roff(substr($0, 2)) "\\fR"
	next
}

sub(/^# +/, "") {
	if (keys)
		flush()
	comment = comment roff($0) "\n"
}

/^$/ {
	flush()
}

END {
	flush()
}
