/* The trees of boxes that can be drawn from a profile.
 *
 * A tree puts stacks in an order, and each box stands for a run of them. A box's children are made
 * when they are first asked for, so the work follows what is on screen, not the profile's size. */
/* global Cost */
/* exported CalleeTree, CallerTree, frameWeights */

const NO_FRAME = -1;

class Box {
    /**
     * @param {Box | null} parent
     * @param {number} node One of the profile's nodes that the box stands for.
     * @param {number} from Its first place in the tree's order of stacks.
     */
    constructor(parent, node, from) {
        this.parent = parent;
        /** @type {number} */
        this.level = parent ? parent.level + 1 : 0;
        this.node = node;
        this.frame = NO_FRAME;
        this.from = from;
        this.to = from;
        this.start = 0;
        this.size = 0;
        /** @type {Box[] | null} */
        this.children = null;
        /** @type {Cost | null} */
        this.cost = null;
    }

    /** @param {Box} other */
    contains(other) {
        return other.level >= this.level && other.from >= this.from && other.from < this.to;
    }
}

class Tree {
    /**
     * @param {Profile} profile
     * @param {Int32Array} order Stacks.
     * @param {Float64Array} sizes The width of each stack, in any unit.
     */
    constructor(profile, order, sizes) {
        this.profile = profile;
        this.order = order;
        this.sizes = sizes;
        this.root = new Box(null, 0, 0);
        this.root.to = order.length;
        for (let at = 0; at < order.length; at++)
            this.root.size += sizes[order[at]];
    }

    /** @param {Box} box */
    cost(box) {
        return box.cost || (box.cost = this.costWhere(box, () => true));
    }

    /**
     * The cost of those of a box's stacks that pass a test.
     * @param {Box} box
     * @param {(stack: number) => boolean} test
     */
    costWhere(box, test) {
        const cost = new Cost();
        for (let at = box.from; at < box.to; at++) {
            if (test(this.order[at]))
                this.profile.addCost(cost, this.order[at]);
        }
        return cost;
    }

    /**
     * The event of a box's stacks, or null if they are of several.
     * @param {Box} box
     */
    eventOf(box) {
        const {events, stacks} = this.profile;
        const event = stacks.event[this.order[box.from]];
        for (let at = box.from; events.length > 1 && at < box.to; at++) {
            if (stacks.event[this.order[at]] !== event)
                return null;
        }
        return events[event] || null;
    }
}

/** Callers before callees: the flame graph, or in time order the flame chart. */
class CalleeTree extends Tree {
    /**
     * @param {Profile} profile
     * @param {Float64Array} sizes
     */
    constructor(profile, sizes) {
        super(profile, profile.stacks.node.map((_, stack) => stack), sizes);
        if (profile.axis) {
            this.root.start = profile.axis.start;
            this.root.size = profile.axis.end - profile.axis.start;
        }
    }

    /**
     * @param {Box} box
     * @returns {Box[]}
     */
    children(box) {
        if (box.children)
            return box.children;
        const {profile, profile: {axis}, sizes} = this;
        const {end, frame} = profile.nodes;
        const {node: leaves, startsBox} = profile.stacks;
        box.children = [];
        for (let at = box.from, start = box.start, node = box.node + 1; at < box.to;) {
            if (leaves[at] === box.node) {
                start += profile.inTimeOrder ? sizes[at] : 0;
                at++;
                continue;
            }
            // Merged stacks are in the order of their nodes, so the next child is a later sibling.
            if (profile.inTimeOrder)
                node = profile.ancestorAt(leaves[at], box.level + 1);
            while (end[node] <= leaves[at])
                node = end[node];
            const child = new Box(box, node, at);
            let size = sizes[at++];
            while (at < box.to && leaves[at] >= node && leaves[at] < end[node] && !startsBox[at])
                size += sizes[at++];
            child.frame = frame[node];
            child.to = at;
            child.start = axis ? axis.starts[child.from] : start;
            child.size = axis ? axis.starts[at - 1] + sizes[at - 1] - child.start : size;
            start += size;
            box.children.push(child);
        }
        if (!profile.inTimeOrder && box.children.length > 1)
            this.arrangeByName(box.children, box.start);
        return box.children;
    }

    /**
     * @param {Box[]} boxes
     * @param {number} start
     */
    arrangeByName(boxes, start) {
        const {profile} = this;
        boxes.sort((a, b) => profile.nameOf(a.frame) < profile.nameOf(b.frame) ? -1 : 1);
        for (const box of boxes) {
            box.start = start;
            start += box.size;
        }
    }

    /**
     * The node at which a stack passes through a box.
     * @param {number} stack
     * @param {Box} box
     */
    nodeOf(stack, box) {
        return box.node;
    }

    /**
     * The node from which the frames that the tree shows of a stack lead to the root.
     * @param {number} stack
     */
    leafOf(stack) {
        return this.profile.stacks.node[stack];
    }

    /**
     * @param {Box} box
     * @returns {Cost | null}
     */
    selfCost(box) {
        return this.costWhere(box, stack => this.profile.stacks.node[stack] === box.node);
    }

    /**
     * Whether the box, or one on the way to it or beyond it, matches.
     * @param {Box} box
     * @param {Matches} matches
     */
    holds(box, matches) {
        for (let at = box.from; at < box.to; at++) {
            if (matches.outermost[this.profile.stacks.node[this.order[at]]])
                return true;
        }
        return false;
    }
}

/** Callees before callers: from every leaf, or from one function. */
class CallerTree extends Tree {
    /**
     * @param {Profile} profile
     * @param {Float64Array} sizes
     * @param {number | null} name The function's. Its innermost call in a stack counts.
     */
    constructor(profile, sizes, name) {
        const {count, parent} = profile.nodes;
        const innermost = new Int32Array(count);
        for (let node = 1; node < count; node++) {
            const isStart = name === null || profile.nameAt(node) === name;
            innermost[node] = isStart ? node : innermost[parent[node]];
        }
        const starts = profile.stacks.node.map(node => innermost[node]);
        const all = starts.map((_, stack) => stack);
        super(profile, name === null ? all : all.filter(stack => starts[stack] > 0), sizes);
        this.starts = starts;
        /** The node that each stack has climbed to. */
        this.reached = new Int32Array(starts.length);
        /** Frames down to the event's stay at the root, since events cannot be summed. */
        this.pinned = profile.events.length > 1 ? 1 : 0;
    }

    /**
     * The depth of the node that a stack shows at a level, or 0 if it ends before that.
     * @param {number} stack
     * @param {number} level
     */
    depthAt(stack, level) {
        const length = this.profile.nodes.depth[this.starts[stack]];
        if (level > length)
            return 0;
        return level <= this.pinned ? level : length - (level - this.pinned - 1);
    }

    /**
     * Takes a box's stacks one frame further, and groups them by its name: -1 for those that end.
     * The groups are from left to right.
     * @param {Box} box
     */
    climb(box) {
        const {profile, reached, starts} = this;
        /** @type {{name: number, stacks: number[]}[]} */
        const groups = [];
        /** @type {Map<number, number[]>} The groups that a stack can still join. */
        const open = new Map();
        for (let at = box.from; at < box.to; at++) {
            const stack = this.order[at];
            const below = box.level > this.pinned ? reached[stack] : starts[stack];
            const depth = this.depthAt(stack, box.level + 1);
            reached[stack] = depth && profile.ancestorAt(below, depth);
            const name = depth ? profile.nameAt(reached[stack]) : -1;
            if (profile.stacks.startsBox[stack])
                open.clear();
            let stacks = open.get(name);
            if (!stacks) {
                if (profile.inTimeOrder)
                    open.clear();
                open.set(name, stacks = []);
                groups.push({name, stacks});
            }
            stacks.push(stack);
        }
        /** @param {number} name */
        const key = name => name < 0 ? "\uffff" : profile.stored.columns.string(name);
        if (profile.inTimeOrder)
            return groups;
        return groups.sort((a, b) => key(a.name) < key(b.name) ? -1 : 1);
    }

    /**
     * @param {Box} box
     * @returns {Box[]}
     */
    children(box) {
        if (box.children)
            return box.children;
        box.children = [];
        let at = box.from;
        let start = box.start;
        for (const {name, stacks} of this.climb(box)) {
            const child = new Box(box, this.reached[stacks[0]], at);
            for (const stack of stacks) {
                this.order[at++] = stack;
                child.size += this.sizes[stack];
            }
            child.start = start;
            start += child.size;
            if (name < 0)
                continue;
            child.frame = this.profile.nodes.frame[child.node];
            child.to = at;
            box.children.push(child);
        }
        return box.children;
    }

    /**
     * @param {number} stack
     * @param {Box} box
     */
    nodeOf(stack, box) {
        return this.profile.ancestorAt(this.starts[stack], this.depthAt(stack, box.level));
    }

    /** @param {number} stack */
    leafOf(stack) {
        return this.starts[stack];
    }

    /**
     * A box here is a caller, so none of its cost is its own.
     * @returns {Cost | null}
     */
    selfCost() {
        return null;
    }

    /**
     * Whether the box, or one beyond it, matches.
     * @param {Box} box
     * @param {Matches} matches
     */
    holds(box, matches) {
        for (let at = box.from; at < box.to; at++) {
            const stack = this.order[at];
            const depth = matches.outermost[this.starts[stack]];
            if (depth && (box.level <= this.pinned || depth <= this.depthAt(stack, box.level)))
                return true;
        }
        return false;
    }
}

/**
 * The frames that a box stands for, each with its weight. A box merges the frames of one name,
 * which may differ in object, in cause and in how they were found.
 * @param {BoxTree} tree
 * @param {Box} box
 */
function frameWeights(tree, box) {
    const {stacks, callTree, callTree: {contexts}} = tree.profile;
    /** @type {Map<number, number>} */
    const weights = new Map();
    for (let at = box.from; at < box.to; at++) {
        const stack = tree.order[at];
        const node = tree.nodeOf(stack, box);
        let context = stacks.context[stack];
        while (callTree.nodeOf[context] !== node)
            context = contexts.parent[context];
        const frame = contexts.frame[callTree.shownAs[context]];
        weights.set(frame, (weights.get(frame) || 0) + stacks.weight[stack]);
    }
    return weights;
}

/** @typedef {CalleeTree | CallerTree} BoxTree */
