package lake.interop;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.options.Options;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;

/** The arguments of an operation. An absent one reads as empty, zero or false. */
public record Request(JsonNode json) {
    /** Returns a text argument, or null. */
    public String text(String name) {
        return json.path(name).textValue();
    }

    public long number(String name) {
        return json.path(name).asLong();
    }

    public boolean flag(String name) {
        return json.path(name).asBoolean();
    }

    public List<Request> list(String name) {
        List<Request> items = new ArrayList<>();
        json.path(name).forEach(item -> items.add(new Request(item)));
        return items;
    }

    public List<String> texts(String name) {
        return list(name).stream().map(item -> item.json.textValue()).toList();
    }

    public Map<String, String> map(String name) {
        Map<String, String> map = new LinkedHashMap<>();
        json.path(name).fieldNames().forEachRemaining(key -> map.put(key, json.get(name).get(key).textValue()));
        return map;
    }

    Path path() {
        return new Path(text("table"));
    }

    String branch() {
        return CoreOptions.branch(map("options"));
    }

    /** Opens the table afresh, under the request's dynamic options. */
    public FileStoreTable table() {
        Options location = new Options();
        location.set(CoreOptions.PATH, text("table"));
        FileStoreTable table = FileStoreTableFactory.create(LocalFileIO.create(), location);
        return table.switchToBranch(branch()).copy(map("options"));
    }
}
