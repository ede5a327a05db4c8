/* From a program to its graph: what is repeated or unused goes, and what is invariant moves out. */
#include <search.h>
#include <stdlib.h>

#include "proto/problem/checkpoint.h"
#include "proto/problem/program_reader.h"

struct lowering {
	struct program_reader reader;
	struct graph graph;
	struct value {
		struct node *node; /* as it was read */
		int scope;
		int same; /* the first that has this value */
		bool is_used;
		int lowered; /* its index in the graph */
	} values[MAX_PROGRAM_NODES];
	int unvisited[MAX_PROGRAM_NODES], unvisited_count;
};

/* ---- Merging ---- */

static bool changes_nothing(const struct graph *graph, const struct node *node)
{
	if (node->kind != NODE_VIEW && !node_is_cast(node))
		return false;

	const struct array *operand = &node_operand(graph, node, 0)->shape;
	bool same = operand->type == node->shape.type && array_same_counts(operand, &node->shape);

	/* A view that stays within its operand can then only be the whole of it. */
	for (int k = 0; node->kind == NODE_VIEW && k < operand->rank; k++)
		same &= node->view.step[k][k] == (operand->count[k] > 1);
	return same;
}

static int compare_values(const void *a, const void *b)
{
	const struct value *x = a, *y = b;

	// NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): to miss a likeness does no harm
	return x->scope - y->scope ?: memcmp(x->node, y->node, sizeof(*x->node));
}

static void keep(void *value)
{
	(void)value;
}

static void merge(struct lowering *l)
{
	void *tree = NULL;

	for (int i = 0; i < l->reader.graph.count; i++) {
		struct node *node = &l->reader.graph.nodes[i];
		struct value *value = &l->values[i];

		*value = (struct value){ node, l->reader.scopes[i], .same = i };
		for (int k = 0; k < node_operand_count(node); k++)
			node->operands[k] = l->values[node->operands[k]].same;
		if (changes_nothing(&l->reader.graph, node)) {
			value->same = node->operands[0];
		} else if (!node_has_port(node) && !node_is_of_loop(node)) {
			struct value **first = tsearch(value, &tree, compare_values);

			l->graph.failed |= !first;
			value->same = first ? *first - l->values : i;
		}
	}
	tdestroy(tree, keep);
}

/* ---- What is used ---- */

static void use(struct lowering *l, int index)
{
	if (!l->values[index].is_used)
		l->unvisited[l->unvisited_count++] = index;
	l->values[index].is_used = true;
}

/* A carry and its next value need each other, and their loop with its condition. */
static void find_uses(struct lowering *l)
{
	for (int i = 0; i < l->reader.graph.count; i++)
		if (l->values[i].node->kind == NODE_OUTPUT)
			use(l, i);
	while (l->unvisited_count) {
		int index = l->unvisited[--l->unvisited_count];
		const struct node *node = l->values[index].node;

		for (int k = 0; k < node_operand_count(node); k++)
			use(l, node->operands[k]);
		if (node->kind == NODE_CARRY) {
			const struct read_loop *loop = reader_loop(&l->reader, index);

			use(l, loop->first_next + index - (loop->begin + 1));
			use(l, loop->begin);
			use(l, loop->end);
		}
	}
}

/* ---- The order ---- */

static void emit(struct lowering *l, int first, int count)
{
	for (struct value *value = l->values + first; value < l->values + first + count; value++) {
		struct node *node = value->node;

		if (!value->is_used)
			continue;
		for (int k = 0; k < node_operand_count(node); k++)
			node->operands[k] = l->values[node->operands[k]].lowered;
		value->lowered = graph_add(&l->graph, node);
	}
}

static void emit_scope(struct lowering *l, int scope);

static void emit_loop(struct lowering *l, int index)
{
	const struct read_loop *loop = &l->reader.loops[index];

	emit(l, loop->begin, 1 + loop->carries);
	emit_scope(l, scope_of_body(index));
	emit(l, loop->first_next, loop->carries);
	emit_scope(l, scope_of_condition(index));
	emit(l, loop->end, 1);
}

/* A loop takes the place of its end, so that what has moved out of it comes before it. */
static void emit_scope(struct lowering *l, int scope)
{
	for (int i = 0; i < l->reader.graph.count; i++) {
		const struct node *node = l->values[i].node;

		if (node->kind == NODE_END) {
			int parent = reader_loop(&l->reader, i)->parent;

			if (scope == (parent < 0 ? SCOPE_TOP : scope_of_body(parent)))
				emit_loop(l, node->loop.index);
		} else if (l->values[i].scope == scope && !node_is_of_loop(node) &&
		           node->kind != NODE_OUTPUT) {
			emit(l, i, 1);
		}
	}
}

static void emit_outputs(struct lowering *l)
{
	for (int i = 0; i < l->reader.graph.count; i++) {
		struct node *node = l->values[i].node;

		if (node->kind == NODE_OUTPUT) {
			node->port.index += l->reader.input_count;
			emit(l, i, 1);
		}
	}
}

static void lowering_free(struct lowering *l)
{
	if (!l)
		return;
	reader_destroy(&l->reader);
	graph_destroy(&l->graph);
	free(l);
}

/* NULL if memory ran out. */
static struct lowering *lower(const struct program *program)
{
	struct lowering *l = calloc(1, sizeof(*l));
	struct error error;

	if (l && reader_read(&l->reader, program, &error) == FFTD_OK) {
		merge(l);
		find_uses(l);
		emit_scope(l, SCOPE_TOP);
		emit_outputs(l);
		if (!l->graph.failed)
			return l;
	}
	lowering_free(l);
	return NULL;
}

struct graph program_lower(const struct program *program)
{
	struct lowering *l = lower(program);
	struct graph graph = { .failed = true };

	if (l) {
		graph = l->graph;
		l->graph = (struct graph){ 0 };
	}
	lowering_free(l);
	return graph;
}

/* ---- The signature ---- */

#define TEN(n) n "0", n "1", n "2", n "3", n "4", n "5", n "6", n "7", n "8", n "9"
#define FIFTY(n) TEN(n), TEN(n "1"), TEN(n "2"), TEN(n "3"), TEN(n "4")

static const char *const input_names[] = { FIFTY("input ") };
static const char *const output_names[] = { FIFTY("output ") };

_Static_assert(ARRAY_SIZE(input_names) >= MAX_PROGRAM_ARRAYS, "every port has a name");

static void set_port(struct signature *signature, int index, struct port port)
{
	port.field = index;
	port.real_part = -1;
	port.span = array_span(&port.array);
	signature->ports[index] = port;
}

/* Checkpoints are counted in words, for the alignment that their head needs. */
static void set_ports(struct signature *signature, const struct lowering *l)
{
	int64_t bytes = checkpoint_offset(&l->graph, l->graph.nodes + l->graph.count);

	for (int i = 0; i < l->reader.graph.count; i++) {
		const struct node *node = l->values[i].node;

		if (node->kind == NODE_INPUT)
			set_port(signature, node->port.index,
			         (struct port){ input_names[node->port.index],
			                        .array = node->shape });
		if (node->kind == NODE_OUTPUT)
			set_port(signature, node->port.index,
			         (struct port){
					 output_names[node->port.index - l->reader.input_count],
					 .is_output = true, .array = node->shape });
	}
	if (signature->loop_count)
		set_port(signature, signature->port_count - 1,
		         (struct port){ "checkpoint memory", .is_output = true,
		                        .is_checkpoint = true,
		                        .array = { FFTD_INT64,
		                                   1,
		                                   { bytes / type_bytes(FFTD_INT64) },
		                                   { 1 } } });
}

static struct loop_cost cost_of(const struct lowering *l, const struct read_loop *loop)
{
	const struct value *begin = &l->values[loop->begin], *end = &l->values[loop->end];

	return (struct loop_cost){
		.parent = loop->parent,
		.work = begin->is_used
		                ? graph_work_between(&l->graph, begin->lowered + 1, end->lowered)
		                : 0,
	};
}

struct signature *program_signature(const struct program *program)
{
	struct lowering *l = lower(program);

	if (!l)
		return NULL;

	const struct program_reader *reader = &l->reader;
	int ports = reader->input_count + reader->output_count + (reader->loop_count > 0);
	struct signature *signature = malloc(sizeof(*signature) + ports * sizeof(struct port));

	if (signature) {
		*signature = (struct signature){ .work = graph_work(&l->graph),
			                         .loop_count = reader->loop_count,
			                         .port_count = ports };
		for (int i = 0; i < reader->loop_count; i++) {
			signature->loops[i] = cost_of(l, &reader->loops[i]);
			signature->has_until |=
				reader->graph.nodes[reader->loops[i].end].loop.has_until;
		}
		set_ports(signature, l);
	}
	lowering_free(l);
	return signature;
}
