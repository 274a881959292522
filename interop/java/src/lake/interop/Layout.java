package lake.interop;

import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;

/** What the row encoder and decoder agree on. */
final class Layout {
    static final int DECIMAL_BYTES = 16;
    static final int NANOS_PER_MILLI = 1_000_000;

    private Layout() {}

    static int ticksPerMilli(DataType timestamp) {
        int precision = DataTypeChecks.getPrecision(timestamp);
        return precision <= 3 ? 1 : precision <= 6 ? 1000 : NANOS_PER_MILLI;
    }

    static DataType keyType(DataType mapOrMultiset) {
        return mapOrMultiset instanceof MapType map
                ? map.getKeyType()
                : ((MultisetType) mapOrMultiset).getElementType();
    }

    static DataType valueType(DataType mapOrMultiset) {
        return mapOrMultiset instanceof MapType map ? map.getValueType() : DataTypes.INT();
    }
}
