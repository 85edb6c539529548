/* The source and instructions that render/html/code.c packed, and what a selection spent in them.
 *
 * As in `reflame annotate`, a sample counts at the function's innermost frame only, so that the
 * lines and the instructions each add up to the function's row in the table. */
/* global Cost, firstAtOrAfter */
/* exported Listing */

/** @typedef {{total: Cost, self: Cost}} CodeCost */

/**
 * @typedef {CodeCost & {index: number, address: string, line: SourceLine | null, loops: number}}
 *     Instruction `line` is the function's own, which for inlined code is that of the call.
 */

/** @typedef {CodeCost & {file: number, number: number}} SourceLine */

class Listing {
    /** @param {Columns} columns */
    constructor(columns) {
        this.columns = columns;
        /** By the profile's frame, an instruction plus one, or 0. */
        this.instructionOf = columns.numbers("instruction.of_location");
        /** @type {(table: string, names: string[]) => Object<string, Float64Array>} */
        const read = (table, names) =>
            Object.fromEntries(names.map(name => [name, columns.numbers(`${table}.${name}`)]));
        this.instructions = read("instruction", ["step", "text", "frame", "target", "loop"]);
        /** References to frames and files count from 1. */
        this.frames = read("frame", ["name", "shown_name", "file", "line", "caller"]);
        this.files = read("file", ["path", "problem"]);
        this.addresses = columns.texts("range.address");
        /** By range, where its instructions end. */
        this.ends = columns.numbers("range.instructions");
        for (let range = 1; range < this.ends.length; range++)
            this.ends[range] += this.ends[range - 1];
        const lines = read("line", ["file", "number", "text"]);
        /** The id of each line's text. */
        this.texts = new Map(Array.from(lines.text,
            (id, row) => [`${lines.file[row]}:${lines.number[row]}`, id]));
    }

    /**
     * Undefined if the page does not hold the line.
     * @param {number} file
     * @param {number} number
     */
    lineText(file, number) {
        const id = this.texts.get(`${file}:${number}`);
        return id === undefined ? id : this.columns.string(id);
    }

    /**
     * @param {number} file
     * @param {"path" | "problem"} column
     */
    fileText(file, column) {
        return file ? this.columns.string(this.files[column][file - 1]) : "";
    }

    /**
     * The innermost of an instruction's frames that has a name, or 0.
     * @param {number} index
     * @param {string} name
     */
    frameNamed(index, name) {
        let frame = this.instructions.frame[index];
        while (frame && this.columns.string(this.frames.name[frame - 1]) !== name)
            frame = this.frames.caller[frame - 1];
        return frame;
    }

    /**
     * A function's instructions, and by "file:number" its lines, with no costs yet.
     * @param {FunctionIndex} functions
     * @param {number} id
     */
    codeOf(functions, id) {
        const {stored} = functions.callTree;
        const name = stored.columns.string(stored.frames.functionName[functions.frames[id]]);
        const sampled = new Set(this.instructionOf
            .filter((row, frame) => row > 0 && functions.ofFrame[frame] === id));
        const ranges = new Set([...sampled].map(row =>
            firstAtOrAfter(this.ends, {from: 0, to: this.ends.length}, row)));
        /** @type {Map<number, Instruction>} */
        const instructions = new Map();
        /** @type {Map<string, SourceLine>} */
        const lines = new Map();
        for (const range of [...ranges].sort((a, b) => a - b)) {
            let address = BigInt(this.addresses[range]);
            for (let index = this.ends[range - 1] || 0; index < this.ends[range]; index++) {
                address += BigInt(this.instructions.step[index]);
                const frame = this.frameNamed(index, name) ||
                    (sampled.has(index + 1) ? this.instructions.frame[index] : -1);
                if (frame < 0)
                    continue;
                const [file, number] = [this.frames.file[frame - 1], this.frames.line[frame - 1]];
                const line = !file ? null : lines.get(`${file}:${number}`) ||
                    {file, number, total: new Cost(), self: new Cost()};
                if (line)
                    lines.set(`${file}:${number}`, line);
                instructions.set(index, {index, address: address.toString(16), line, loops: 0,
                    total: new Cost(), self: new Cost()});
            }
        }
        this.countLoops(instructions);
        return {instructions, lines};
    }

    /**
     * Sets how many loops each instruction lies in. Jumps back to one place are one loop.
     * @param {Map<number, Instruction>} instructions
     */
    countLoops(instructions) {
        const {loop} = this.instructions;
        const lastOfLoop = new Map([...instructions.keys()].filter(index => loop[index])
            .map(index => [index - loop[index] + 1, index]));
        const changes = [...lastOfLoop].flatMap(([first, last]) => [[first, 1], [last + 1, -1]])
            .sort((a, b) => a[0] - b[0]);
        let [depth, next] = [0, 0];
        for (const instruction of instructions.values()) {
            for (; next < changes.length && changes[next][0] <= instruction.index; next++)
                depth += changes[next][1];
            instruction.loops = depth;
        }
    }

    /**
     * A function's code with the costs of a profile. `unplaced` has no instruction in the page.
     * @param {FunctionCalls} calls
     * @param {Profile} profile
     */
    annotate({id, index: functions, nearest}, profile) {
        const {instructions, lines} = this.codeOf(functions, id);
        const {callTree: {contexts}, stacks} = profile;
        const unplaced = {total: new Cost(), self: new Cost(), line: null};
        for (let stack = 0; stack < stacks.count; stack++) {
            let context = stacks.context[stack];
            if (!nearest[context])
                continue;
            const isSelf = functions.at(context) === id;
            while (functions.ofFrame[contexts.frame[context]] !== id)
                context = contexts.parent[context];
            const instruction =
                instructions.get(this.instructionOf[contexts.frame[context]] - 1) || unplaced;
            for (const row of instruction.line ? [instruction, instruction.line] : [instruction]) {
                profile.addCost(row.total, stack);
                if (isSelf)
                    profile.addCost(row.self, stack);
            }
        }
        return {instructions: [...instructions.values()], lines: [...lines.values()], unplaced};
    }
}
