# A source file as it is.

BEGIN {
	print ".EX"
}

{
	gsub(/\t/, "    ")
	print roff($0)
}

END {
	print ".EE"
}
