/* Opens the embedded profile. docs/stored-profile.md has the format. */
/* global Inflater */
/* exported Columns */

class Columns {
    /** @param {string} base64 */
    constructor(base64) {
        this.bytes = new Inflater(atob(base64)).run();
        this.offset = 0;
        this.decoder = new TextDecoder("utf-8", {ignoreBOM: true});
        /** @type {Map<string, {offset: number, rows: number}>} */
        this.sections = new Map();
        while (this.offset < this.bytes.length) {
            const name = this.readText();
            const rows = this.readNumber();
            const size = this.readNumber();
            this.sections.set(name, {offset: this.offset, rows});
            this.offset += size;
        }
        this.stringOffsets = new Int32Array(this.seek("strings") + 1);
        for (let id = 1; id < this.stringOffsets.length; id++) {
            this.stringOffsets[id] = this.offset;
            const length = this.readNumber();
            this.offset += length;
        }
        /** @type {string[]} */
        this.strings = new Array(this.stringOffsets.length);
        this.strings[0] = "";
    }

    /**
     * Goes to a section's contents and returns how many rows it has.
     * @param {string} name
     */
    seek(name) {
        const section = this.sections.get(name) || {offset: 0, rows: 0};
        this.offset = section.offset;
        return section.rows;
    }

    readNumber() {
        let byte = this.bytes[this.offset++];
        let value = byte & 0x7f;
        for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
            byte = this.bytes[this.offset++];
            value += (byte & 0x7f) * scale;
        }
        return value;
    }

    readText() {
        const length = this.readNumber();
        this.offset += length;
        return this.decoder.decode(this.bytes.subarray(this.offset - length, this.offset));
    }

    /**
     * A column's numbers.
     * @param {string} name
     */
    numbers(name) {
        const values = new Float64Array(this.seek(name));
        for (let row = 0; row < values.length; row++)
            values[row] = this.readNumber();
        return values;
    }

    /**
     * A column of zigzag-coded numbers: 0, -1, 1, -2 and so on are stored as 0, 1, 2, 3.
     * @param {string} name
     */
    signed(name) {
        const values = this.numbers(name);
        for (let row = 0; row < values.length; row++)
            values[row] = values[row] & 1 ? -(values[row] + 1) / 2 : values[row] / 2;
        return values;
    }

    /**
     * A column of process or thread ids, with null for one that was not recorded.
     * @param {string} name
     */
    ids(name) {
        return Array.from(this.numbers(name), value =>
            value ? (value & 1 ? (value - 1) / 2 : -value / 2) : null);
    }

    /** @param {string} name A column that holds the numbers of strings. */
    texts(name) {
        return Array.from(this.numbers(name), id => this.string(id));
    }

    /** @param {number} id */
    string(id) {
        if (this.strings[id] === undefined) {
            this.offset = this.stringOffsets[id];
            this.strings[id] = this.readText();
        }
        return this.strings[id];
    }
}
