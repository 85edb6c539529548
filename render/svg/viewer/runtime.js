/* The Runtime switch: the rule of --hide-runtime, which render/runtime/hide.h states. */
/* exported LEFT_OUT, ROLE_SCRIPT, hasRuntime, withoutRuntime */

/** The values of enum code_role. 0 is native code. */
const ROLE_SCRIPT = 1, ROLE_RUNTIME = 2, ROLE_PLUMBING = 3, ROLE_EVALUATOR = 5;
/** The frame of a context that is left out. */
const LEFT_OUT = -1;

/** @typedef {{count: number, frame: Int32Array, parent: Int32Array}} Contexts */

/**
 * Whether the switch changes anything.
 * @param {StoredProfile} stored
 */
function hasRuntime({frames}) {
    return frames.role.some(role => role > ROLE_SCRIPT) || frames.withoutRuntime.some(
        (shown, frame) => shown && frames.name[shown - 1] !== frames.name[frame]);
}

/**
 * The same contexts under the same numbers, with other callers and frames.
 * @param {StoredProfile} stored
 * @returns {Contexts}
 */
function withoutRuntime({contexts, frames}) {
    const {count} = contexts;
    const [frame, parent, kept, beforeRuntime] = [0, 1, 2, 3].map(() => new Int32Array(count));
    for (let context = 1; context < count; context++) {
        const caller = kept[contexts.parent[context]];
        const own = contexts.frame[context];
        const role = frames.role[own];
        const followsScript = caller > 0 && frames.role[frame[caller]] === ROLE_SCRIPT;
        if (role === ROLE_PLUMBING || (role === ROLE_EVALUATOR && followsScript)) {
            frame[context] = LEFT_OUT;
            kept[context] = parent[context] = caller;
            continue;
        }
        const shown = frames.withoutRuntime[own];
        frame[context] = shown ? shown - 1 : own;
        parent[context] = shown ? beforeRuntime[caller] : caller;
        // A run of interpreter frames is one [interpreted].
        if (shown && role !== ROLE_SCRIPT && parent[context] &&
            frame[parent[context]] === frame[context])
            parent[context] = parent[parent[context]];
        kept[context] = context;
        beforeRuntime[context] = role === ROLE_RUNTIME ? beforeRuntime[caller] : context;
    }
    return {count, frame, parent};
}
