/* The call tree: the calling contexts merged by name, less the frames that the switches hide.
 *
 * Each switch does what an option of the command line does: inlined is --no-inline, kernel is
 * --only-user, recursion is --collapse-recursion, and runtime is --hide-runtime. */
/* global LEFT_OUT, orderByKey, withoutRuntime */
/* exported CallTree */

const FRAME_SWITCHES = ["inlined", "kernel", "runtime", "recursion", "roots"];

/** Finds a node's child by its name. Most nodes have one child, which needs no hashing. */
class ChildIndex {
    /**
     * @param {number} nodeLimit
     * @param {number} leafLimit A tree has fewer later children than leaves.
     */
    constructor(nodeLimit, leafLimit) {
        this.count = 1;
        this.parent = new Int32Array(nodeLimit);
        this.name = new Int32Array(nodeLimit);
        this.firstChild = new Int32Array(nodeLimit);
        this.slots = new Int32Array(4 << Math.log2(leafLimit + 1));
    }

    /**
     * Adds the child if it is new.
     * @param {number} parent
     * @param {number} name
     */
    child(parent, name) {
        const first = this.firstChild[parent];
        if (first && this.name[first] === name)
            return first;
        if (first) {
            const mask = this.slots.length - 1;
            const hash = Math.imul(parent, 0x9e3779b1) ^ Math.imul(name, 0x85ebca6b);
            let slot = (hash ^ hash >>> 15) & mask;
            for (let node; (node = this.slots[slot]); slot = slot + 1 & mask) {
                if (this.parent[node] === parent && this.name[node] === name)
                    return node;
            }
            this.slots[slot] = this.count;
        } else {
            this.firstChild[parent] = this.count;
        }
        this.parent[this.count] = parent;
        this.name[this.count] = name;
        return this.count++;
    }
}

class CallTree {
    /**
     * @param {StoredProfile} stored
     * @param {View} view
     */
    constructor(stored, view) {
        this.stored = stored;
        this.switches = CallTree.switchesOf(view);
        /** @type {Contexts} */
        this.contexts = view.runtime === "hide" ? withoutRuntime(stored) : stored.contexts;
        /** By frame, the id of the name that is shown. */
        this.names = stored.frames.name;
        /** By context: itself, or if it is hidden its nearest caller that is not. */
        this.shownAs = this.hideFrames(view);
        /** By context. */
        this.nodeOf = new Int32Array(stored.contexts.count);
        /** Node 0 is the root. In preorder, so those from n up to end[n] are n's subtree. */
        this.nodes = this.numberInPreorder(this.merge());
        /** By leaf, whether the switches drop its samples. */
        this.isDropped = this.findDroppedLeaves(view);
        this.leafOrder = orderByKey(stored.leaves.context.map(context => this.nodeOf[context]),
            this.nodes.count);
    }

    /** @param {View} view */
    static switchesOf(view) {
        return FRAME_SWITCHES.map(key => view[key]).join();
    }

    /**
     * The tree for a view, which is the old one if the switches are the same.
     * @param {CallTree | null} old
     * @param {StoredProfile} stored
     * @param {View} view
     */
    static forView(old, stored, view) {
        return old && old.switches === CallTree.switchesOf(view) ? old : new CallTree(stored, view);
    }

    /** @param {View} view */
    hideFrames(view) {
        const {contexts: {count, frame, parent}, stored, stored: {frames}} = this;
        const isHidden = frames.name.map((_, id) => Number(
            (view.inlined === "hide" && frames.inlined[id] > 0) ||
            (view.kernel === "hide" && frames.inKernel[id] > 0) ||
            (view.roots === "hide" && stored.text(id, "root") === "thread")));
        const collapses = view.recursion === "hide";
        const shownAs = new Int32Array(count);
        for (let context = 1; context < count; context++) {
            const caller = shownAs[parent[context]];
            const inner = frame[context];
            const recurs = collapses && caller > 0 && !frames.root[inner] &&
                frames.functionName[inner] === frames.functionName[frame[caller]] &&
                frames.kind[inner] === frames.kind[frame[caller]];
            shownAs[context] = inner === LEFT_OUT || isHidden[inner] || recurs ? caller : context;
        }
        return shownAs;
    }

    /** Fills in `nodeOf`, with nodes numbered in the order of their making. */
    merge() {
        const {contexts, names, nodeOf, shownAs, stored: {frames, leaves}} = this;
        const index = new ChildIndex(contexts.count,
            contexts === this.stored.contexts ? leaves.context.length : contexts.count);
        const frame = new Int32Array(contexts.count);
        for (let context = 1; context < contexts.count; context++) {
            const caller = nodeOf[contexts.parent[context]];
            if (shownAs[context] !== context) {
                nodeOf[context] = caller;
                continue;
            }
            const known = index.count;
            const node = nodeOf[context] = index.child(caller, names[contexts.frame[context]]);
            // A node is drawn as inlined only if all its frames are.
            if (node === known || frames.inlined[frame[node]])
                frame[node] = contexts.frame[context];
        }
        return {count: index.count, parent: index.parent, frame};
    }

    /** @param {{count: number, parent: Int32Array, frame: Int32Array}} made */
    numberInPreorder(made) {
        const {count} = made;
        const [size, number, nextFree, frame, parent, depth, end] =
            Array.from({length: 7}, () => new Int32Array(count + 1));
        for (let node = count - 1; node > 0; node--)
            size[made.parent[node]] += ++size[node];
        nextFree[0] = 1;
        end[0] = count;
        for (let node = 1; node < count; node++) {
            const caller = made.parent[node];
            const at = number[node] = nextFree[caller];
            end[at] = nextFree[caller] += size[node];
            nextFree[node] = at + 1;
            frame[at] = made.frame[node];
            parent[at] = number[caller];
            depth[at] = depth[number[caller]] + 1;
        }
        const {nodeOf} = this;
        for (let context = 1; context < nodeOf.length; context++)
            nodeOf[context] = number[nodeOf[context]];
        return {count, frame, parent, depth, end};
    }

    /**
     * Without kernel frames, a sample that has no other code is dropped.
     * @param {View} view
     */
    findDroppedLeaves(view) {
        const {stored} = this;
        const {contexts, frames, leaves} = stored;
        if (view.kernel !== "hide")
            return new Uint8Array(leaves.context.length);
        const isUserCode = frames.inKernel.map((inKernel, frame) =>
            Number(!inKernel && stored.isCode(frame)));
        const hasUserCode = new Uint8Array(contexts.count);
        for (let context = 1; context < contexts.count; context++) {
            hasUserCode[context] =
                hasUserCode[contexts.parent[context]] | isUserCode[contexts.frame[context]];
        }
        return Uint8Array.from(leaves.context, context => 1 - hasUserCode[context]);
    }
}
