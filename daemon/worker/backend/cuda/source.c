#include "daemon/worker/backend/cuda/source.h"

#include <stdio.h>
#include <stdlib.h>

#include "daemon/worker/backend/cuda/passes.h"

#define SKELETON "daemon/worker/backend/cuda/skeleton.cuh"
#define ARGUMENTS "daemon/worker/backend/cuda/arguments.h"

enum {
	MOST_INLINED = 8 /* bulky instructions of one expression */
};

#define EMBED(name, path)                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n" \
	        ".popsection");                                                    \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(skeleton_text, SKELETON);
EMBED(arguments_text, ARGUMENTS);

const char *const source_header_names[SOURCE_HEADERS] = { SKELETON, ARGUMENTS };
const char *const source_header_texts[SOURCE_HEADERS] = { skeleton_text, arguments_text };

static const char *const scalar_names[] = {
	[SCALAR_FLOAT32] = "float",
	[SCALAR_FLOAT64] = "double",
	[SCALAR_INTEGER] = "Integer",
};

static const char *const part_names[] = {
	[FFTD_FLOAT32] = "float",
	[FFTD_FLOAT64] = "double",
	[FFTD_FLOAT16] = "Half",
	[FFTD_INT8] = "signed char",
	[FFTD_UINT8] = "unsigned char",
	[FFTD_INT16] = "short",
	[FFTD_UINT16] = "unsigned short",
	[FFTD_INT32] = "int",
	[FFTD_UINT32] = "unsigned",
	[FFTD_INT64] = "Integer",
	[FFTD_BOOL] = "Bool",
};

/*
 * Each is converted to the instruction's scalar. $a, $b and $c stand for its numbers, $t for the
 * type that b names, and $m for the member of a constant. Instruction n leaves its value in rn.
 */
static const char *const formulas[OPCODES] = {
	[OP_LOAD] = "loaded.e$a.part[$b]",
	[OP_CONSTANT] = "constants[$a].$m",
	[OP_CONVERT] = "r$a",
	[OP_NARROW] = "($t)r$a",
	[OP_ADD] = "add(r$a, r$b)",
	[OP_SUBTRACT] = "subtract(r$a, r$b)",
	[OP_MULTIPLY] = "multiply(r$a, r$b)",
	[OP_NEGATE] = "negate(r$a)",
	[OP_ABS] = "absolute(r$a)",
	[OP_MINIMUM] = "minimum(r$a, r$b)",
	[OP_MAXIMUM] = "maximum(r$a, r$b)",
	[OP_FLOOR_DIVIDE] = "floor_divide(r$a, r$b)",
	[OP_REMAINDER] = "modulo(r$a, r$b)",
	[OP_POWER] = "power(r$a, r$b)",
	[OP_SELECT] = "r$a ? r$b : r$c",
	[OP_EQUAL] = "r$a == r$b",
	[OP_LESS] = "r$a < r$b",
	[OP_LESS_EQUAL] = "r$a <= r$b",
	[OP_AND] = "r$a & r$b",
	[OP_OR] = "r$a | r$b",
	[OP_XOR] = "r$a ^ r$b",
	[OP_DIVIDE] = "r$a / r$b",
	[OP_SQRT] = "sqrt(r$a)",
	[OP_EXP] = "exponential(r$a)",
	[OP_LOG] = "logarithm(r$a)",
	[OP_SIN] = "angle$a.sine",
	[OP_COS] = "angle$a.cosine",
	[OP_TANH] = "hyperbolic_tangent(r$a)",
	[OP_ARCTAN2] = "arctangent(r$a, r$b)",
	[OP_HYPOT] = "hypotenuse(r$a, r$b)",
	[OP_COPYSIGN] = "copysign(r$a, r$b)",
	[OP_FLOOR] = "floor(r$a)",
	[OP_RINT] = "rint(r$a)",
};

/* Each inlined copy of one takes up to 0.1 s to compile. */
static const bool is_bulky[OPCODES] = {
	[OP_FLOOR_DIVIDE] = true, [OP_REMAINDER] = true, [OP_POWER] = true, [OP_EXP] = true,
	[OP_LOG] = true,          [OP_SIN] = true,       [OP_COS] = true,   [OP_TANH] = true,
	[OP_ARCTAN2] = true,      [OP_HYPOT] = true,
};

/* The template that keeps one part of a result, and its arguments after the scalar. */
static const struct {
	const char *name, *arguments;
} keepers[] = {
	[0] = { "Plain", "" },
	[FFTD_REDUCE_SUM] = { "Sum", "" },
	[FFTD_REDUCE_MAX] = { "Extreme", ", 1" },
	[FFTD_REDUCE_MIN] = { "Extreme", ", -1" },
	[FFTD_REDUCE_ARGMAX] = { "Place", ", 1, Index" },
	[FFTD_REDUCE_ARGMIN] = { "Place", ", -1, Index" },
};

static int parts_of(const struct expression *e, int access)
{
	return type_is_complex(e->accesses[access].type) ? 2 : 1;
}

static const char *part_name(uint32_t type)
{
	return part_names[type_part(type)];
}

static bool is_loaded(const struct expression *e, int access)
{
	for (int i = 0; i < e->instruction_count; i++)
		if (e->instructions[i].opcode == OP_LOAD && e->instructions[i].a == access)
			return true;
	return false;
}

static void write_preamble(FILE *out, const struct expression *e)
{
	int bulky = 0;

	for (int i = 0; i < e->instruction_count; i++)
		bulky += is_bulky[e->instructions[i].opcode];
	fprintf(out, "#define BULKY %s\n#include \"" SKELETON "\"\n",
	        bulky <= MOST_INLINED ? "INLINE" : "__noinline__");
}

static void write_shape(FILE *out, const struct expression *e)
{
	fprintf(out, "using Index = %s;\n", e->is_large ? "Unsigned" : "unsigned");
	fprintf(out, "static constexpr unsigned reduced = %d, kept = %d;\n", e->reduced,
	        ((1 << e->rank) - 1) & ~e->reduced);
	fprintf(out,
	        "static constexpr int rank = %d, accesses = %d, constants = %d, in_flight = %d;\n",
	        e->rank, e->access_count, e->constant_count ?: 1, passes_in_flight(e));
	for (int i = 0; i < e->access_count; i++) {
		uint32_t type = e->accesses[i].type;
		int alignment =
			e->accesses[i].loosely_aligned ? type_part_bytes(type) : type_bytes(type);

		fprintf(out, "using E%d = Element<%s, %d, %d>;\n", i, part_name(type),
		        parts_of(e, i), alignment);
	}
}

static void write_element(FILE *out, const struct expression *e, int access, int also_still)
{
	fprintf(out, "at<E%d, %d, %d, %d>(arrays, index)", access, access,
	        e->accesses[access].still | also_still, e->accesses[access].unit);
}

static void write_loads(FILE *out, const struct expression *e)
{
	fputs("struct Loaded {\n", out);
	for (int i = 0; i < e->access_count; i++)
		if (is_loaded(e, i))
			fprintf(out, "\tE%d e%d;\n", i, i);
	fputs("};\n"
	      "static INLINE void load(Loaded &loaded, Arrays arrays,\n"
	      "\tconst Index (&index)[rank]) {\n",
	      out);
	for (int i = 0; i < e->access_count; i++) {
		if (is_loaded(e, i)) {
			fprintf(out, "\tloaded.e%d = ", i);
			write_element(out, e, i, 0);
			fputs(";\n", out);
		}
	}
	fputs("}\n", out);
}

/* The parts of all results, in one row. Part n is kept in the member pn. */
struct parts {
	int count;
	struct {
		int instruction, reduction;
	} part[2 * MAX_RESULTS];
};

static struct parts list_parts(const struct expression *e)
{
	struct parts parts = { 0 };

	for (const struct kernel_result *r = e->results; r < e->results + e->result_count; r++) {
		for (int i = 0; i < parts_of(e, r->access); i++, parts.count++) {
			parts.part[parts.count].instruction = i ? r->im : r->re;
			parts.part[parts.count].reduction = r->reduction;
		}
	}
	return parts;
}

static void write_results(FILE *out, const struct expression *e, const struct parts *parts)
{
	fputs("struct Results {\n", out);
	for (int i = 0; i < parts->count; i++)
		fprintf(out, "\t%s<%s%s> p%d;\n", keepers[parts->part[i].reduction].name,
		        scalar_names[e->instructions[parts->part[i].instruction].scalar],
		        keepers[parts->part[i].reduction].arguments, i);
	if (e->reduced) {
		fputs("\tINLINE void clear() {", out);
		for (int i = 0; i < parts->count; i++)
			fprintf(out, " p%d.clear();", i);
		fputs(" }\n\tINLINE void merge(const Results &other) {", out);
		for (int i = 0; i < parts->count; i++)
			fprintf(out, " p%d.merge(other.p%d);", i, i);
		fputs(" }\n", out);
	}
	fprintf(out, "};\nstatic_assert(sizeof(Results) <= %d * FUSED_TOTAL_BYTES);\n",
	        parts->count);
}

static void write_formula(FILE *out, const char *formula, const struct instruction *in)
{
	for (; *formula; formula++) {
		if (*formula != '$')
			fputc(*formula, out);
		else if (*++formula == 't')
			fputs(part_name(in->b), out);
		else if (*formula == 'm')
			fputs(in->scalar == SCALAR_INTEGER ? "integer" : "real", out);
		else
			fprintf(out, "%d",
			        *formula == 'a'   ? in->a
			        : *formula == 'b' ? in->b
			                          : in->c);
	}
}

static void write_computation(FILE *out, const struct expression *e, const struct parts *parts)
{
	bool has_angle[MAX_INSTRUCTIONS] = { false };

	fputs("static INLINE void compute(Results &results, const Loaded &loaded,\n"
	      "\tconst Constant *constants, Index number) {\n",
	      out);
	for (int i = 0; i < e->instruction_count; i++) {
		const struct instruction *in = &e->instructions[i];
		const char *scalar = scalar_names[in->scalar];
		bool truncates = in->opcode == OP_CONVERT && in->scalar == SCALAR_INTEGER &&
		                 e->instructions[in->a].scalar != SCALAR_INTEGER;

		if ((in->opcode == OP_SIN || in->opcode == OP_COS) && !has_angle[in->a]) {
			fprintf(out, "\tauto angle%d = angle_of(r%d);\n", in->a, in->a);
			has_angle[in->a] = true;
		}
		fprintf(out, "\t%s r%d = %s(", scalar, i, truncates ? "to_integer" : scalar);
		write_formula(out, formulas[in->opcode], in);
		fputs(");\n", out);
	}
	for (int i = 0; i < parts->count; i++)
		fprintf(out, "\tresults.p%d.take(r%d, number);\n", i, parts->part[i].instruction);
	fputs("}\n", out);
}

/* A reduction's results stand still along the reduced axes, whose indices are not set. */
static void write_stores(FILE *out, const struct expression *e)
{
	int part = 0;

	fputs("static INLINE void store(const Results &results, Arrays arrays,\n"
	      "\tconst Index (&index)[rank]) {\n",
	      out);
	for (const struct kernel_result *r = e->results; r < e->results + e->result_count; r++) {
		fputc('\t', out);
		write_element(out, e, r->access, e->reduced);
		fprintf(out, " = E%d{ {", r->access);
		for (int i = 0; i < parts_of(e, r->access); i++)
			fprintf(out, " (%s)results.p%d.result(),",
			        part_name(e->accesses[r->access].type), part++);
		fputs(" } };\n", out);
	}
	fputs("}\n", out);
}

char *source_write(const struct expression *e)
{
	struct parts parts = list_parts(e);
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	write_preamble(out, e);
	fputs("struct Kernel {\n", out);
	write_shape(out, e);
	write_loads(out, e);
	write_results(out, e, &parts);
	write_computation(out, e, &parts);
	write_stores(out, e);
	fputs("};\n", out);
	fputs(e->reduced ? "ENTRY(" FIRST_ENTRY ", reduce)\nENTRY(" SECOND_ENTRY ", finish)\n"
	                 : "ENTRY(" FIRST_ENTRY ", map)\nENTRY(" SECOND_ENTRY ", map_singly)\n",
	      out);

	bool failed = ferror(out);

	if (fclose(out) || failed) {
		free(text);
		return NULL;
	}
	return text;
}
