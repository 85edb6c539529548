/* Finds the names that the text of the search box means, without ever freezing the page. */
/* exported NameQuery */

/** After this long, a regular expression is taken to backtrack without end. */
const SEARCH_TIME_LIMIT_MS = 3000;
/** One repetition takes at worst the square of a name's length, which is bearable up to here. */
const MAX_DIRECT_NAME_LENGTH = 5000;
/** A search that has run this long on the page's own thread starts again in a worker. */
const DIRECT_TIME_LIMIT_MS = 200;

/**
 * The worker's program.
 * @param {MessageEvent<{expression: RegExp, names: string[]}>} message
 */
function answerInWorker({data: {expression, names}}) {
    postMessage(names.map(name => expression.test(name)));
}

class NameQuery {
    /**
     * @param {Columns} columns
     * @param {Float64Array} ids Of the names. They may repeat.
     * @param {string} text
     * @param {boolean} ignoreCase
     * @param {() => void} onLateAnswer
     */
    constructor(columns, ids, text, ignoreCase, onLateAnswer) {
        this.ids = [...new Set(ids)];
        /** @type {Set<number> | null} The ids that match, once they are known. */
        this.names = null;
        /** What to show while there is no answer. */
        this.status = "searching\u2026";
        /** @type {Worker | null} */
        this.worker = null;
        this.timer = 0;
        const names = this.ids.map(id => columns.string(id));
        const expression = NameQuery.interpret(text, ignoreCase ? "i" : "", names);
        if (!this.runDirectly(expression, names))
            this.runInWorker(expression, names, onLateAnswer);
    }

    /**
     * Names such as "[truncated]" and "operator()" are valid expressions that mean something else.
     * So text with special characters is first tried as a whole name, then as part of one.
     * @param {string} text
     * @param {string} flags
     * @param {string[]} names
     */
    static interpret(text, flags, names) {
        const literal = text.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
        const tries = literal === text.trim() ? [] :
            /[()[\]{}+*]/.test(text) && text.length > 1 ? [`^${literal}$`, literal] :
                [`^${literal}$`];
        const pasted = tries.map(source => new RegExp(source, flags))
            .find(expression => names.some(name => expression.test(name)));
        try {
            return pasted || new RegExp(text, flags);
        } catch (notAnExpression) {
            return new RegExp(literal, flags);
        }
    }

    /** @param {boolean[]} verdicts */
    accept(verdicts) {
        this.names = new Set(this.ids.filter((_, at) => verdicts[at]));
    }

    /**
     * A running expression cannot be interrupted, so only one that cannot backtrack much runs here.
     * @param {RegExp} expression
     * @param {string[]} names
     */
    runDirectly(expression, names) {
        const syntax = expression.source.replace(/\\.|\[(?:\\.|[^\]\\])*\]/g, "x");
        const choices = (syntax.match(/[*+?{(]/g) || []).length;
        if (choices > 2 || /\)[*+{]|[*+{].*[*+{]/.test(syntax))
            return false;
        const deadline = performance.now() + DIRECT_TIME_LIMIT_MS;
        const verdicts = [];
        for (const name of names) {
            if (choices && (name.length > MAX_DIRECT_NAME_LENGTH || performance.now() > deadline))
                return false;
            verdicts.push(expression.test(name));
        }
        this.accept(verdicts);
        return true;
    }

    /**
     * @param {RegExp} expression
     * @param {string[]} names
     * @param {() => void} onAnswer
     */
    runInWorker(expression, names, onAnswer) {
        /** @param {string} status */
        const finish = status => {
            this.cancel();
            this.status = status;
            onAnswer();
        };
        const refused = "gave up: this page may not start a worker";
        const program = URL.createObjectURL(
            new Blob([`onmessage = ${answerInWorker}`], {type: "text/javascript"}));
        try {
            this.worker = new Worker(program);
        } catch (notAllowed) {
            this.status = refused;
            return;
        }
        this.worker.onerror = () => finish(refused);
        this.worker.onmessage = ({data}) => {
            this.accept(data);
            finish("");
        };
        this.worker.postMessage({expression, names});
        this.timer = setTimeout(finish, SEARCH_TIME_LIMIT_MS, "gave up: too slow an expression");
    }

    cancel() {
        clearTimeout(this.timer);
        if (this.worker)
            this.worker.terminate();
    }
}
