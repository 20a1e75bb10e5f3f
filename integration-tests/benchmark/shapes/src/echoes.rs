//! Functions that decode a value into its type and give it back.

use potok::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Narrow {
    id: i64,
    name: String,
    amount: i64,
    note: String,
}

macro_rules! wide {
    ($($number:ident)*; $($text:ident)*) => {
        #[derive(Clone, Serialize, Deserialize)]
        struct Wide {
            $($number: i64,)*
            $($text: String,)*
        }
    };
}

wide! {
    n0 n1 n2 n3 n4 n5 n6 n7 n8 n9 n10 n11 n12 n13 n14 n15
    n16 n17 n18 n19 n20 n21 n22 n23 n24 n25 n26 n27 n28 n29 n30 n31;
    t0 t1 t2 t3 t4 t5 t6 t7 t8 t9 t10 t11 t12 t13 t14 t15
    t16 t17 t18 t19 t20 t21 t22 t23 t24 t25 t26 t27 t28 t29 t30 t31
}

#[derive(Clone, Serialize, Deserialize)]
struct Nested {
    id: i64,
    name: Option<String>,
    children: Vec<Nested>,
}

macro_rules! echo {
    ($function:ident, $value:ty) => {
        #[function]
        struct $function {
            out: Output<$value>,
        }

        impl Process for $function {
            type Input = $value;

            fn process(&mut self, value: $value, at: At) -> Result {
                self.out.emit(at, value);
                Ok(())
            }
        }
    };
}

echo!(EchoBytes, Bytes);
echo!(EchoNarrow, Narrow);
echo!(EchoWide, Wide);
echo!(EchoNested, Nested);
