/* Undoes deflate (RFC 1951). The browser's DecompressionStream answers only after the page has
 * loaded, so that screenshots and prints, which are taken at that moment, would be blank. */
/* exported Inflater */

const END_OF_BLOCK = 256;
const MAX_MATCH_LENGTH = 258;
const CODE_LENGTH_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

class Inflater {
    /** @param {string} packed A zlib stream, a byte in each character. */
    constructor(packed) {
        this.packed = packed;
        this.at = 2;
        this.pending = 0;
        this.pendingCount = 0;
        this.output = new Uint8Array(4 * packed.length + MAX_MATCH_LENGTH);
        this.size = 0;
    }

    /**
     * For each value of the next bits: the symbol that they start with, times 16, plus its length.
     * @param {Uint8Array} lengths By symbol.
     */
    static makeTable(lengths) {
        const longest = Math.max(...lengths);
        const table = new Uint16Array(1 << longest);
        for (let length = 1, code = 0; length <= longest; length++, code *= 2) {
            for (let symbol = -1; (symbol = lengths.indexOf(length, symbol + 1)) >= 0; code++) {
                let reversed = 0;
                for (let bit = 0; bit < length; bit++)
                    reversed = reversed << 1 | code >> bit & 1;
                for (let at = reversed; at < table.length; at += 1 << length)
                    table[at] = symbol << 4 | length;
            }
        }
        return table;
    }

    /** At least the next 16 bits. */
    peek() {
        for (; this.pendingCount < 16; this.pendingCount += 8)
            this.pending |= this.packed.charCodeAt(this.at++) << this.pendingCount;
        return this.pending;
    }

    /** @param {number} count */
    bits(count) {
        const value = this.peek() & (1 << count) - 1;
        this.pending >>= count;
        this.pendingCount -= count;
        return value;
    }

    /** @param {Uint16Array} table */
    symbol(table) {
        const entry = table[this.peek() & table.length - 1];
        if (!entry || this.at > this.packed.length)
            throw new Error("the profile is damaged");
        this.bits(entry & 15);
        return entry >> 4;
    }

    /** @param {number} count */
    makeRoom(count) {
        if (this.size + count <= this.output.length)
            return;
        const larger = new Uint8Array(2 * (this.size + count));
        larger.set(this.output);
        this.output = larger;
    }

    copyBlock() {
        this.bits(this.pendingCount % 8);
        const count = this.bits(16);
        if ((count ^ this.bits(16)) !== 0xffff)
            throw new Error("the profile is damaged");
        this.makeRoom(count);
        for (let left = count; left > 0; left--)
            this.output[this.size++] = this.bits(8);
    }

    /** The code lengths of a block's literals, and of its distances. */
    readLengths() {
        const literals = this.bits(5) + 257;
        const lengths = new Uint8Array(literals + this.bits(5) + 1);
        const lengthsOfLengths = new Uint8Array(CODE_LENGTH_ORDER.length);
        for (const symbol of CODE_LENGTH_ORDER.slice(0, this.bits(4) + 4))
            lengthsOfLengths[symbol] = this.bits(3);
        const table = Inflater.makeTable(lengthsOfLengths);
        for (let at = 0; at < lengths.length;) {
            const symbol = this.symbol(table);
            if (symbol < 16)
                lengths[at++] = symbol;
            else if (symbol === 16)
                lengths.fill(lengths[at - 1], at, at += 3 + this.bits(2));
            else
                at += symbol === 17 ? 3 + this.bits(3) : 11 + this.bits(7);
        }
        return [lengths.subarray(0, literals), lengths.subarray(literals)];
    }

    static fixedLengths() {
        const literals = new Uint8Array(288).fill(8).fill(9, 144, 256).fill(7, 256, 280);
        return [literals, new Uint8Array(32).fill(5)];
    }

    /**
     * Lengths and distances come in groups of codes, each group with one more bit than the last.
     * @param {number} code
     * @param {number} groupBits
     */
    widen(code, groupBits) {
        const extra = (code >> groupBits) - 1;
        const group = 1 << groupBits;
        return extra < 1 ? code : ((group | code & group - 1) << extra) + this.bits(extra);
    }

    /** @param {Uint8Array[]} lengths */
    expandBlock(lengths) {
        const [literals, distances] = lengths.map(Inflater.makeTable);
        for (let symbol; (symbol = this.symbol(literals)) !== END_OF_BLOCK;) {
            this.makeRoom(MAX_MATCH_LENGTH);
            const {output} = this;
            if (symbol < END_OF_BLOCK) {
                output[this.size++] = symbol;
                continue;
            }
            let at = this.size;
            this.size += symbol === 285 ? MAX_MATCH_LENGTH : 3 + this.widen(symbol - 257, 2);
            for (const distance = 1 + this.widen(this.symbol(distances), 1); at < this.size; at++)
                output[at] = output[at - distance];
        }
    }

    run() {
        for (let isLast = 0; !isLast;) {
            isLast = this.bits(1);
            const type = this.bits(2);
            if (type === 0)
                this.copyBlock();
            else
                this.expandBlock(type === 1 ? Inflater.fixedLengths() : this.readLengths());
        }
        return this.output.subarray(0, this.size);
    }
}
