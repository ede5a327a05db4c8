/* NVRTC takes whatever source the CUDA backend writes. What it computes is for a GPU to show. */
#include <elf.h>
#include <stdlib.h>

#include "daemon/worker/backend/cuda/compiler.h"
#include "tests/support/check.h"
#include "tests/support/kernel_trial.h"

enum {
	ARCHITECTURE = 80,
	SCALARS = SCALAR_INTEGER + 1,
};

SUITE(source);

static const uint8_t plain_types[SCALARS] = { FFTD_FLOAT32, FFTD_FLOAT64, FFTD_INT64 };

static int emit(struct expression *e, enum opcode opcode, enum scalar scalar, int a, int b, int c)
{
	e->instructions[e->instruction_count] = (struct instruction){ opcode, scalar, a, b, c };
	return e->instruction_count++;
}

static int add_access(struct expression *e, struct access access)
{
	e->accesses[e->access_count] = access;
	return e->access_count++;
}

static int load(struct expression *e, uint32_t type)
{
	int access = add_access(e, (struct access){ .type = type, .unit = 1 });

	return emit(e, OP_LOAD, scalar_of_type(type), access, type_is_complex(type), 0);
}

static void store(struct expression *e, struct access access, int value, int reduction)
{
	access.still = e->reduced;
	e->results[e->result_count++] =
		(struct kernel_result){ add_access(e, access), value, value, reduction };
}

static void need_nvrtc(void)
{
	struct traits traits = { 0 };

	compiler_find(&traits);
	if (*traits.no_programs)
		cr_skip_test("%s", traits.no_programs);
}

/* Returns the bytes of the sections, which come before their table. */
static size_t assert_compiles(const struct expression *e)
{
	char cause[320];
	Elf64_Ehdr *cubin = compiler_compile(e, ARCHITECTURE, cause, sizeof(cause));

	cr_assert(cubin, "%s", cause);
	cr_assert(memcmp(cubin, ELFMAG, SELFMAG) == 0);

	size_t bytes = cubin->e_shoff;

	free(cubin);
	return bytes;
}

/* Each instruction uses the one before, so none is dropped. */
static int emit_every_opcode(struct expression *e, enum scalar scalar)
{
	int first = load(e, plain_types[scalar]);
	int last = emit(e, OP_CONSTANT, scalar, e->constant_count++, 0, 0);

	for (enum opcode opcode = OP_ADD; opcode < OPCODES; opcode++) {
		bool is_for_integers = opcode >= OP_AND && opcode <= OP_XOR;

		if (opcode >= OP_EQUAL && opcode <= OP_LESS_EQUAL) {
			int truth = emit(e, opcode, SCALAR_INTEGER, last, first, 0);

			last = emit(e, OP_SELECT, scalar, truth, last, first);
		} else if (opcode < OP_SELECT ||
		           (opcode >= OP_AND && is_for_integers == (scalar == SCALAR_INTEGER))) {
			last = emit(e, opcode, scalar, last, first, 0);
		}
	}
	for (int other = 1; other <= SCALARS; other++)
		last = emit(e, OP_CONVERT, (scalar + other) % SCALARS, last, 0, 0);
	return last;
}

Test(source, every_opcode_compiles)
{
	struct expression e = { .rank = 1 };

	need_nvrtc();
	for (int scalar = 0; scalar < SCALARS; scalar++)
		store(&e, (struct access){ .type = plain_types[scalar] },
		      emit_every_opcode(&e, scalar), 0);
	assert_compiles(&e);
}

/* The time that NVRTC takes goes by the code that it makes. A sine alone has over 1 KiB. */
Test(source, a_long_expression_has_one_copy_of_each_function)
{
	struct expression e = { .rank = 1 };
	int value = load(&e, FFTD_FLOAT32);

	need_nvrtc();
	while (e.instruction_count < MAX_INSTRUCTIONS)
		value = emit(&e, e.instruction_count % 2 ? OP_SIN : OP_POWER, SCALAR_FLOAT32, value,
		             0, 0);
	store(&e, (struct access){ .type = FFTD_FLOAT32 }, value, 0);
	cr_assert_lt(assert_compiles(&e), 256 * MAX_INSTRUCTIONS);
}

Test(source, every_type_compiles)
{
	struct expression e = { .rank = 2 };

	need_nvrtc();
	for (size_t i = 0; i < ARRAY_SIZE(kernel_types); i++) {
		uint32_t type = kernel_types[i];
		int value = load(&e, type);

		if (!type_is_computed(type))
			value = emit(&e, OP_NARROW, scalar_of_type(type), value, type_part(type),
			             0);
		store(&e, (struct access){ .type = type, .loosely_aligned = type % 4 == 0 }, value,
		      0);
		if (e.result_count == MAX_RESULTS || i + 1 == ARRAY_SIZE(kernel_types)) {
			assert_compiles(&e);
			e = (struct expression){ .rank = e.rank + 1, .is_large = !e.is_large };
		}
	}
}

Test(source, every_reduction_compiles)
{
	need_nvrtc();
	for (int reduction = FFTD_REDUCE_SUM; reduction <= FFTD_REDUCE_ARGMIN; reduction++) {
		static const uint8_t masks[] = { 0, 0x01, 0xfe, 0x55, 0xaa, 0xff };
		struct expression e = { .rank = KERNEL_RANK,
			                .reduced = masks[reduction],
			                .is_large = reduction % 2 };
		bool is_index = reduction >= FFTD_REDUCE_ARGMAX;

		for (int scalar = 0; scalar < SCALARS; scalar++)
			store(&e,
			      (struct access){ .type = is_index ? FFTD_INT64
			                                        : plain_types[scalar] },
			      load(&e, plain_types[scalar]), reduction);
		assert_compiles(&e);
	}
}

/* These take the most shared memory. */
Test(source, the_widest_results_compile)
{
	struct expression e = { .rank = 1, .reduced = 1 };

	need_nvrtc();
	while (e.result_count < MAX_RESULTS)
		store(&e, (struct access){ .type = FFTD_COMPLEX128 }, load(&e, FFTD_COMPLEX128),
		      FFTD_REDUCE_SUM);
	assert_compiles(&e);
}

Test(source, a_gpu_that_nvrtc_does_not_know_gives_a_cause)
{
	struct expression e = { .rank = 1 };
	char cause[320];

	need_nvrtc();
	store(&e, (struct access){ .type = FFTD_FLOAT32 }, load(&e, FFTD_FLOAT32), 0);
	cr_assert_null(compiler_compile(&e, 11, cause, sizeof(cause)));
	assert_contains(cause, "architecture");
}
