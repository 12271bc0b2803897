package till;

import lombok.Value;

@Value
@javax.annotation.Generated("as on Java 8")
public class Item {
  String name;
  Price price;
}
