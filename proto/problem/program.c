#include "proto/problem/program.h"

#include <stdlib.h>

/* Most programs never outgrow this. Beyond it, the room doubles. */
enum {
	FIRST_ROOM = 64
};

static size_t room_for(size_t count)
{
	return max64(power_of_two_above(count), FIRST_ROOM);
}

static bool make_room(struct program *program, size_t node_count, size_t integer_count)
{
	void *nodes = reallocarray(program->nodes, room_for(node_count), sizeof(*program->nodes));
	void *integers = reallocarray(program->integers, room_for(integer_count), sizeof(int64_t));

	program->nodes = nodes ?: program->nodes;
	program->integers = integers ?: program->integers;
	return nodes && integers;
}

struct program *program_new(uint32_t backend)
{
	return program_copy(&(struct program){ .backend = backend });
}

struct program *program_copy(const struct program *program)
{
	struct program *copy = calloc(1, sizeof(*copy));

	if (!copy || !make_room(copy, program->node_count, program->integer_count)) {
		program_free(copy);
		return NULL;
	}
	copy->backend = program->backend;
	for (; copy->node_count < program->node_count; copy->node_count++)
		copy->nodes[copy->node_count] = program->nodes[copy->node_count];
	for (; copy->integer_count < program->integer_count; copy->integer_count++)
		copy->integers[copy->integer_count] = program->integers[copy->integer_count];
	return copy;
}

void program_free(struct program *program)
{
	if (!program)
		return;
	free(program->nodes);
	free(program->integers);
	free(program);
}

enum fftd_status program_append(struct program *program, const struct program_node *node,
                                const int64_t *integers, struct error *error)
{
	if (node->operand_count > NODE_OPERANDS || node->integer_count > MAX_NODE_INTEGERS)
		return fail(error, FFTD_E_INVALID, "a node has at most %d operands and %d integers",
		            NODE_OPERANDS, MAX_NODE_INTEGERS);
	if (program->node_count == MAX_PROGRAM_NODES)
		return fail(error, FFTD_E_LIMIT, "a program has at most %d nodes",
		            MAX_PROGRAM_NODES);
	if (program->integer_count + node->integer_count > MAX_PROGRAM_INTEGERS)
		return fail(error, FFTD_E_LIMIT,
		            "the shapes, axes and slices of a program take at most %d integers",
		            MAX_PROGRAM_INTEGERS);
	if (!make_room(program, program->node_count + 1,
	               program->integer_count + node->integer_count))
		return fail_no_memory(error);

	struct program_node *copy = &program->nodes[program->node_count++];

	*copy = *node;
	copy->first_integer = program->integer_count;
	for (int i = node->operand_count; i < NODE_OPERANDS; i++)
		copy->operands[i] = 0;
	for (uint32_t i = 0; i < node->integer_count; i++)
		program->integers[program->integer_count++] = integers[i];
	return FFTD_OK;
}

_Static_assert(sizeof(struct program_node) == 48, "nodes have no padding, so memcmp() suits them");

/* Equal nodes have equally many integers. */
int program_compare(const void *a, const void *b)
{
	const struct program *x = a, *y = b;

	if (x->backend != y->backend)
		return x->backend < y->backend ? -1 : 1;
	if (x->node_count != y->node_count)
		return x->node_count < y->node_count ? -1 : 1;
	return memcmp(x->nodes, y->nodes, x->node_count * sizeof(*x->nodes))
	               ?: memcmp(x->integers, y->integers, x->integer_count * sizeof(int64_t));
}
